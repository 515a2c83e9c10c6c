columns:
  UDI: {type: int}
  device: {from: Product ID}
  value: {from: Torque, type: float}
key: [UDI]
