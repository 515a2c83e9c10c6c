missing: [-200]
columns:
  time: {from: [Date, Time], type: time, format: "%d/%m/%Y %H.%M.%S", zone: +01:00}
  value: {from: CO(GT), type: float, fix: [decimal_comma]}
key: [time]
