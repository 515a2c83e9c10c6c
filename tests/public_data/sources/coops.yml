rows: data
columns:
  device: {from: /metadata.id}
  time: {from: t, type: time, zone: UTC}
  value: {from: v, type: float}
key: [device, time]
