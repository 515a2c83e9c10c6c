rows: feeds
columns:
  device: {from: /channel.id}
  time: {from: created_at, type: time}
  field1: {type: float}
  field2: {type: float}
key: [device, time]
