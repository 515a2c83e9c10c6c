csv: {sep: space}
names: [tags, fields, time]
columns:
  device: {from: tags, fix: {pattern: '.*sensor_id=', to: ''}}
  time: {type: time, format: epoch_ns}
  value: {from: fields, type: float, fix: {pattern: '^temperature=([^,]*).*', to: '$1'}}
key: [device, time]
