rows: "[][]"
columns:
  device: {from: entity_id}
  time: {from: last_changed, type: time}
  value: {from: state, type: float}
key: [device, time]
