rows: table
columns:
  time: {from: Time (UTC), type: time, zone: UTC}
  value: {from: rad(m), type: float}
key: [time]
