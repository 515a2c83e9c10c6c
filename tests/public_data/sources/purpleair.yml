rows: data
names: fields
columns:
  device: {from: sensor_index}
  time: {from: /data_time_stamp, type: time, format: epoch_s}
  value: {from: latitude, type: float}
key: [device, time]
