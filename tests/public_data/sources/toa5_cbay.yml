csv: {header: 2, units: 2}
missing: [NAN, 7999, -7999]
columns:
  time: {from: TIMESTAMP, type: time, zone: UTC}
  value: {from: CO2_Avg, type: float}
key: [time]
