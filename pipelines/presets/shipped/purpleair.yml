about: The latest values of PurpleAir sensors. Calls use up paid points.
takes:
  sensors: {about: 'The sensors'' numbers. For an area, use `query` in their place.', list: joined}
  fields:
    about: The fields. Each becomes a column.
    default: last_seen,pm2.5_atm,temperature,humidity,confidence,channel_flags,channel_state
    list: joined
    columns:
      name: {}
      model: {}
      hardware: {}
      firmware_*: {}
      '*_key_?': {}
      last_modified: &moment {type: time, format: epoch_s}
      date_created: *moment
      channel_*: {type: int}
      temperature*: {type: float, unit: degF}
      '*': {type: float}
  api_key: {about: The read key., default: '${PURPLEAIR_API_KEY}', secret: true}
  host: {about: The server., default: 'https://api.purpleair.com'}
open: {column: fields, optional: true}
fits:
  signs: {has: [api_version, data_time_stamp, fields, data], head: '"sensor_index"'}
source:
  url: '{host}/v1/sensors'
  query: {fields: '{fields}', show_only: '{sensors}'}
  headers: {X-API-Key: '{api_key}'}
  since: {param: modified_since, format: epoch_s}
  settings: {delay: 1s, concurrency: 1}
  complaints: {error: error}
  rows: data
  names: fields
  absent: {last_seen: {from: /data_time_stamp}}
  columns:
    sensor: {from: sensor_index}
    time: {from: last_seen, type: time, format: epoch_s}
    fields: {from: ., type: json}
  key: [sensor, time]
