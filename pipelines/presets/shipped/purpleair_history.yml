like: purpleair
about: The history of a PurpleAir sensor.
takes:
  sensors: null
  sensor: {about: The sensor's number., list: each, otherwise: /sensor_index}
  average:
    about: The minutes in one value; 0 is raw.
    default: 10
    list: each
    otherwise: /average
    when:
      60: {since: {step: 14d}}
      360: {since: {step: 90d}}
      1440: {since: {step: 360d}}
  fields:
    about: The fields. Each becomes a column.
    default: pm2.5_atm,temperature,humidity
    list: joined
    columns: {hardware: {}, firmware_*: {}, temperature*: {type: float, unit: degF}, '*': {type: float}}
fits:
  signs: {has: [api_version, sensor_index, fields, data]}
source:
  url: '{host}/v1/sensors/{sensor}/history'
  query: {show_only: null, start_timestamp: '{start}', end_timestamp: '{end}', average: '{average}'}
  since: {param: null, first: 2d, step: 2d, lookback: 1h}
  # Ten minutes is the server's own default.
  absent: {last_seen: null, /average: 10}
  columns:
    sensor: {value: '{sensor}'}
    average: {value: '{average}', type: int}
    time: {from: time_stamp, format: epoch_s}
  key: [sensor, average, time]
