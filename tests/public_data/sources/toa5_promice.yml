missing: [NAN, 7999, -7999]
columns:
  time: {from: TIMESTAMP, type: time, zone: UTC}
  value: {from: Temperature_Avg, type: float}
key: [time]
