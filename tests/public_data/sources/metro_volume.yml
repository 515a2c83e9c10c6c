columns:
  time: {from: date_time, type: time, zone: America/Chicago}
  volume: {from: traffic_volume, type: int}
key: [time]
