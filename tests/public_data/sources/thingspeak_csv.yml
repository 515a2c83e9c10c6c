columns:
  time: {from: created_at, type: time}
  field1: {type: float}
  field4: {type: float}
key: [time]
