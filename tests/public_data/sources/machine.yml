columns:
  time: {from: timestamp, type: time, zone: UTC}
  value: {type: float}
