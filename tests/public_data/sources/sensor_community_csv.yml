columns:
  device: {from: sensor_id}
  time: {from: timestamp, type: time, zone: UTC}
  temperature: {type: float}
key: [device, time]
