about: InfluxDB's annotated CSV in its long form. A row is one field of a point.
fits:
  signs: {head: ['^,result,table,(.*,)?_time\b', '^,result,table,(.*,)?_value\b']}
source:
  format: influx_csv
  # A query may have dropped them, and the key needs a value.
  absent: {_measurement: none, _field: _value, result: _result}
  columns:
    result: {about: The name that the query yields it under.}
    measurement: {from: _measurement}
    tags: {from: _tags, type: json}
    field: {from: _field}
    time: {from: _time, type: time}
    value: {from: _value, type: float, fix: {pattern: '(?s)^(?:([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|.*)$', to: '$1'}, about: The value if it is a number.}
    value_text: {from: _value, about: The value as it was sent.}
  key: [result, measurement, tags, field, time]
