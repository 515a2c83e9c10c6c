rows: result
columns:
  device: {from: end_device_ids.device_id}
  time: {from: received_at, type: time}
  f_cnt: {from: uplink_message.f_cnt, type: int, optional: true}
  value:
    from: uplink_message.decoded_payload.temp_SOIL
    type: float
    fix: [{pattern: '\s*°C$', to: ''}]
    optional: true
key: [device, time]
