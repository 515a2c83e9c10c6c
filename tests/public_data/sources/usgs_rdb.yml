columns:
  device: {from: site_no}
  time: {from: datetime, type: time, zone: tz_cd}
  value: {from: 03_00010, type: float}
key: [device, time]
