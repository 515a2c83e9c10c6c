rows: table
columns:
  time: {from: Date, type: time, format: "%m/%d/%Y %H:%M", zone: -06:00}
  value: {from: Value, type: float}
key: [time]
