missing: [MM]
columns:
  time: {from: ["#YY", MM, DD, hh, mm], type: time, format: "%Y %m %d %H %M", zone: UTC}
  WDIR: {type: int, missing: [999]}
  ATMP: {type: float, missing: [999]}
key: [time]
