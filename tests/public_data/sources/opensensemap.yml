rows: result[].sensors[]
columns:
  device: {from: ../_id}
  sensor: {from: _id}
  title: {}
  time: {from: lastMeasurement.createdAt, type: time, optional: true}
  value: {from: lastMeasurement.value, type: float, optional: true}
key: [sensor]
