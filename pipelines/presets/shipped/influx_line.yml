about: InfluxDB line protocol. A row is a point.
open: {column: fields, optional: true}
fits:
  signs: {head: '\A(?:(?:#.*|CREATE DATABASE .*|[ \t]*)\n)*[ \t]*(?:[^\\\s]|\\.)+ (?:[^\\\s=,]|\\.)+=.* \d{9,19}[ \t]*$'}
  cases:
    - {head: '=\S.* \d{9,10}[ \t]*\n', keys: {columns: {time: {format: epoch_s}}}, remark: 'By their size, the times are in seconds.'}
    - {head: '=\S.* \d{12,13}[ \t]*\n', keys: {columns: {time: {format: epoch_ms}}}, remark: 'By their size, the times are in milliseconds.'}
    - {head: '=\S.* \d{15,16}[ \t]*\n', keys: {columns: {time: {format: epoch_us}}}, remark: 'By their size, the times are in microseconds.'}
source:
  format: influx
  merge: true
  # Times in another unit than nanoseconds would all fall in January 1970.
  expect: {max_rejected: 50%}
  columns:
    measurement: {from: _measurement}
    tags: {from: _tags, type: json}
    time: {from: _time, type: time, format: epoch_ns, range: [1970-03-01, null]}
    fields: {from: _fields, type: json}
  key: [measurement, tags, time]
