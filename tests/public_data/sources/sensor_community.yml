pivot: {list: sensordatavalues, name: value_type, value: value}
columns:
  device: {from: sensor.id}
  time: {from: timestamp, type: time, zone: UTC}
  P1: {type: float, optional: true}
  temperature: {type: float, optional: true}
key: [device, time]
