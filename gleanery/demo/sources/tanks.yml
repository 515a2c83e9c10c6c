# A page that a script builds, so it is loaded in headless Chromium.
url: "{site}/tanks"
params: {site: http://demo.invalid}   # `gleanery demo` serves the site while it runs, and fills this in
render: true
next: {click: button#older}           # clicked until it is disabled
rows: ul#levels li                    # one row for each element; `from` is then CSS inside it
columns:
  tank: {from: b}
  time: {from: 'time::attr(datetime)', type: time}
  litres: {from: .level, type: int, fix: thousands}
key: [tank, time]
