rows: value[].dataArray[]
names: ../components
columns:
  id: {}
  time: {from: phenomenonTime, type: time}
  result: {type: float}
key: [id]
