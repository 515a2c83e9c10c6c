about: Past hourly weather from Open-Meteo.
takes:
  latitude: {about: The place's latitude., list: each, otherwise: /latitude}
  longitude: {about: Its longitude., list: each, otherwise: /longitude}
  hourly:
    about: The variables. Each becomes a column.
    default: temperature_2m,relative_humidity_2m,precipitation,wind_speed_10m
    list: joined
    columns: {'*': {type: float}}
  api_key: {about: The key for a paid host., optional: true, secret: true}
  host: {about: The server., default: 'https://archive-api.open-meteo.com'}
open: {column: fields}
fits:
  signs: {has: [utc_offset_seconds, latitude, hourly.time]}
  cases:
    - {head: '"time":\s*"unixtime"', keys: {columns: {time: {format: epoch_s}}}}
    - {has: daily, remark: The daily values are not in this table. They need a source of their own.}
source:
  url: '{host}/v1/archive'
  query:
    latitude: '{latitude}'
    longitude: '{longitude}'
    start_date: '{start}'
    end_date: '{end}'
    hourly: '{hourly}'
    apikey: '{api_key}'
  # The last days are null at first, and a date in the future is an error.
  since: {first: 30d, step: 1y, lookback: 10d, lag: 2d, format: '%Y-%m-%d'}
  # 5,000 requests an hour.
  settings: {delay: 750ms, concurrency: 1}
  complaints: {error: reason}
  rows: {zip: hourly}
  columns:
    # The answer has those of its grid cell.
    latitude: {value: '{latitude}', type: float}
    longitude: {value: '{longitude}', type: float}
    # One offset holds for the whole answer, whatever its zone's clocks do.
    time: {type: time, zone: /utc_offset_seconds}
    fields: {from: ., type: json}
  key: [latitude, longitude, time]
