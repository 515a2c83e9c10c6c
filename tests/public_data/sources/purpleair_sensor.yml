rows: sensor
columns:
  device: {from: sensor_index}
  time: {from: last_seen, type: time, format: epoch_s}
  value: {from: pm2.5, type: float}
key: [device, time]
