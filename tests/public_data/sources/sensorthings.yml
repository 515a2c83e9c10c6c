rows: value
columns:
  id: {from: "@iot.id"}
  time: {from: phenomenonTime, type: time}
  result: {}
  quality: {from: resultQuality, type: json, optional: true}
key: [id]
