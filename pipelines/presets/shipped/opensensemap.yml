about: The history of an openSenseMap sensor.
takes:
  box: {about: The box's id., list: each}
  sensor: {about: The sensor's id., list: each}
  host: {about: The server., default: 'https://api.opensensemap.org'}
fits:
  signs:
    - {has: ['[0].createdAt', '[0].value'], only: &fields [createdAt, value, location, isOutlier]}
    - {head: '\AcreatedAt[,;]value\b', only: *fields}
source:
  url: '{host}/boxes/{box}/data/{sensor}'
  since: {param: from-date, first: 28d, lookback: 2h, step: 28d}
  # It gives the newest rows of a span, and no sign of a cut.
  next: {back: 10000, param: to-date}
  columns:
    box: {value: '{box}'}
    sensor: {value: '{sensor}'}
    time: {from: createdAt, type: time}
    value: {type: float}
    location: {type: json, optional: true}
    is_outlier: {from: isOutlier, type: bool, optional: true, about: 'Only with `query: {outliers: mark}`.'}
  key: [sensor, time]
