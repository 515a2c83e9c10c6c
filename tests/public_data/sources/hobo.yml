columns:
  time: {from: Date Time, type: time, format: "%d.%m.%Y %H:%M:%S", zone: UTC}
  value: {from: Temp*, type: float}
key: [time]
