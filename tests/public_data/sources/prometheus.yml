rows: data.result[].values[]
names: [time, value]
columns:
  device: {from: ../metric, type: json}
  time: {type: time, format: epoch_s}
  value: {type: float, missing: [NaN]}
key: [device, time]
