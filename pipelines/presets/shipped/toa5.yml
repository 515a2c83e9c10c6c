about: Tables of Campbell Scientific loggers, in TOA5.
needs:
  columns.time.zone: 'A TOA5 file does not say how its logger''s clock was set. Write `columns: {time: {zone: ZONE}}`, with UTC, an offset like +01:00 or a name.'
open: {column: fields, missing: [7999, -7999, INF, -INF]}
fits:
  signs: {head: '\A"?TOA5"?,.*\n(.*,)?"?TIMESTAMP\b'}
source:
  capture: {head: '\A\W*TOA5"?,"?(?P<station>[^"\n]*?)"?,(?:"[^"\n]*",|[^,"\n]*,){5}"?(?P<table>[^",\n]*)'}
  csv: {sep: ','}
  missing: [NAN]
  columns:
    station: {value: '{station}', fix: trim}
    table_name: {value: '{table}', fix: trim}
    time: {from: TIMESTAMP, type: time}
    record: {from: RECORD, type: int, optional: true, about: It starts again with a new program.}
    fields: {from: ., type: json}
  key: [station, table_name, time]
