# An HTML table, in German, with local times.
url: "{site}/weather"
params: {site: http://demo.invalid}   # `gleanery demo` serves the site while it runs, and fills this in
rows: table#hourly                    # a CSS selector; `from` then names the table's headers
columns:
  time: {from: Zeit, type: time, format: '%d.%m.%Y %H:%M', zone: Europe/Berlin}   # stored as UTC
  temp_c: {from: Temperatur*, type: float, missing: [n/a], fix: decimal_comma}
  wind_ms: {from: Wind*, type: float, unit: {from: km/h, to: m/s}}
key: [time]
