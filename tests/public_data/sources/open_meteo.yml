rows: {zip: hourly}
columns:
  time: {type: time, zone: /utc_offset_seconds}
  value: {from: temperature_2m, type: float}
key: [time]
