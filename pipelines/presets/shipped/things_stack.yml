about: Uplinks from the storage integration of The Things Stack.
takes:
  application: {about: The application's id.}
  device: {about: 'A device''s id. Without it, all come.', optional: true, list: each}
  api_key: {about: An API key that may read the traffic., default: '${THINGS_STACK_API_KEY}', secret: true}
  host: {about: The cluster., default: 'https://eu1.cloud.thethings.network'}
open: {under: uplink_message.decoded_payload., column: payload, optional: true}
fits:
  signs:
    - {has: [result.end_device_ids.device_id, result.received_at, result.uplink_message]}
    - {has: [end_device_ids.device_id, received_at, uplink_message]}
    - {has: ['[0].end_device_ids.device_id', '[0].received_at', '[0].uplink_message']}
  cases:
    - {has: end_device_ids, keys: {rows: null}}
    - {has: '[0].end_device_ids', keys: {rows: null}}
    - {head: '\A\s*(\[|\{\s*\n)', keys: {format: json}}
  paging: [limit, order, continuation_token]
  ago: {last: ''}
source:
  url: '{host}/api/v3/as/applications/{application}[/devices/{device}]/packages/storage/uplink_message'
  query: {limit: 1000, order: received_at}
  headers: {Authorization: 'Bearer {api_key}', Accept: text/event-stream}
  since: {param: after, lookback: 10m}
  next: {param: continuation_token, header: X-Continuation-Token, optional: true}
  settings: {concurrency: 1}
  format: jsonl
  # An error can end a stream that began well.
  complaints: {error: error}
  rows: result
  # Fields that are 0 or false are left out.
  absent:
    uplink_message.f_cnt: 0
    uplink_message.f_port: 0
    simulated: false
  columns:
    device: {from: end_device_ids.device_id}
    time: {from: received_at, type: time}
    f_cnt: {from: uplink_message.f_cnt, type: int}
    f_port: {from: uplink_message.f_port, type: int}
    rssi: {from: 'uplink_message.rx_metadata[0].rssi', type: float, optional: true, about: At the first gateway.}
    simulated: {type: bool}
    frm_payload: {from: uplink_message.frm_payload, optional: true, about: 'The bytes, in base64.'}
    payload: {from: uplink_message.decoded_payload, type: json, optional: true}
  key: [device, time]
