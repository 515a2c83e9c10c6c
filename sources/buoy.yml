# The last 45 days at a station of NOAA's National Data Buoy Center: a text table, aligned with spaces.
url: https://www.ndbc.noaa.gov/data/realtime2/{station}.txt
params: {station: [TPLM2]}   # or   scrapy crawl buoy -a station=ID
csv: {units: 1}              # a line of units follows the header
missing: [MM]
columns:
  station: {value: "{station}"}
  time: {from: [YY, MM, DD, hh, mm], type: time, format: '%Y %m %d %H %M', zone: UTC}
  wind_ms: {from: WSPD, type: float, unit: m/s}
  pressure_hpa: {from: PRES, type: float, unit: hPa}
  air_c: {from: ATMP, type: float, unit: degC}
  water_c: {from: WTMP, type: float, unit: degC}
key: [station, time]
