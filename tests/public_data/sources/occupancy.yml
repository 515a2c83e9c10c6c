columns:
  time: {from: date, type: time, zone: +01:00}
  value: {from: CO2, type: float}
  occupied: {from: Occupancy, type: bool}
key: [time]
