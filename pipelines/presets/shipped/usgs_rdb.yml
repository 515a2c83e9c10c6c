like: usgs
about: The same as RDB, a table with a column for each series.
open: {column: fields, optional: true, missing: [-999999, Ice, Eqp, Ssn, Bkw, Dis, Dry, Fld, Mnt, Pr, Rat, ZFl, '***', '--']}
fits:
  signs: {head: '^agency_cd\tsite_no\tdatetime\ttz_cd\t'}
source:
  query: {format: rdb}
  rows: null
  csv: {sep: tab}
  columns:
    site: {from: site_no}
    time: {from: datetime, zone: tz_cd, zones: {CST: '-06:00', AST: '-04:00', HDT: '-09:00', SST: '-11:00', ChST: '+10:00'}}
    parameter: null
    method: null
    value: null
    unit: null
    qualifiers: null
    fields: {from: ., type: json}
  key: [site, time]
