rows: results
capture: {url: 'sensor_(?P<sensor>\d+)'}
columns:
  device: {value: "{sensor}"}
  time: {from: period.datetimeTo.utc, type: time}
  value: {type: float}
key: [device, time]
