about: Exports of Onset HOBO loggers.
open: {column: fields, optional: true}
fits:
  signs: {head: '\A(?:.*\n){0,3}?(?=.*S/N: ?\d)(?:.*[,;\t])?"?Date(?:[ -]Time|"?[,;\t]"?Time)'}
  cases:
    # Exports write their dates in any order.
    - {keys: {columns: {time: {from: Date*Time*, format: null}}}}
    - {head: '^[^,\n]*\d:\d\d[^,;\n]*;', keys: {csv: {sep: ;}}}
    - {head: '^[^,;\n]*\d:\d\d[^,;\n]*\t', keys: {csv: {sep: tab}}}
    - {head: '^(?:.*[,;\t])?"?Date"?[,;\t]"?Time', keys: {columns: {time: {from: [Date, Time*]}}}}
    - {head: '\A(?![\s\S]*Time\W+GMT ?[+-]\d)', keys: {columns: {time: {zone: null}}}}
source:
  # The offset in the header holds through clock changes.
  capture: {head: ['S/N: ?(?P<serial>\d+)', 'Time\W+GMT ?(?P<offset>[+-]\d\d?:?\d\d)|\Z']}
  absent:
    Date Time: {from: Date*Time*}
    Date*Time*: {from: [Date, Time*]}
  columns:
    serial: {value: '{serial}'}
    time: {from: Date Time, type: time, zone: '{offset}'}
    fields: {from: ., type: json}
  key: [serial, time]
