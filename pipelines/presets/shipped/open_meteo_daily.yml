like: open_meteo
about: Past daily weather from Open-Meteo.
takes:
  hourly: null
  daily:
    about: The variables. Each becomes a column.
    default: temperature_2m_max,temperature_2m_min,precipitation_sum
    list: joined
    columns: {sunrise: &sun {type: time, zone: /utc_offset_seconds}, sunset: *sun, '*': {type: float}}
fits:
  signs: {has: [utc_offset_seconds, latitude, daily.time]}
  cases:
    - {head: '"time":\s*"unixtime"', keys: {columns: {time: {format: epoch_s}}}}
source:
  query: {hourly: null, daily: '{daily}'}
  rows: {zip: daily}
