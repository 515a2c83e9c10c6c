capture: {head: 'GMT(?P<offset>[+-]\d\d:\d\d)'}
columns:
  time: {from: Date Time*, type: time, format: "%y.%m.%d %H:%M:%S", zone: "{offset}"}
  value: {from: Temp*, type: float}
key: [time]
