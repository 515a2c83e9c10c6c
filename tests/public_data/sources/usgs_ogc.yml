rows: features
columns:
  device: {from: properties.monitoring_location_id}
  series: {from: properties.time_series_id}
  parameter: {from: properties.parameter_code}
  time: {from: properties.time, type: time}
  value: {from: properties.value, type: float}
key: [series, time]
