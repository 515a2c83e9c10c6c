columns:
  field: {from: _field}
  time: {from: _time, type: time}
  value: {from: _value}
key: [field, time]
