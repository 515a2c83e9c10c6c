about: USGS instantaneous values from the older water service, as JSON.
takes:
  site: {about: The site's number., list: each}
  parameter: {about: 'Parameter codes, such as 00060. Without them, all come.', optional: true, list: joined}
  host: {about: The server., default: 'https://waterservices.usgs.gov'}
fits:
  signs: {has: ['value.timeSeries[0].sourceInfo.siteCode', 'value.timeSeries[0].variable.variableCode']}
  ago: {period: iso}
source:
  url: '{host}/nwis/iv/'
  query: {format: json, sites: '{site}', parameterCd: '{parameter}', startDT: '{start}', endDT: '{end}'}
  # Provisional values are revised, and approved months later.
  since: {first: 7d, step: 30d, lookback: 3d, format: '%Y-%m-%dT%H:%MZ', recheck: {last: 120d, every: 30d}}
  settings: {concurrency: 2}
  rows: value.timeSeries[].values[].value[]
  columns:
    site: {from: '../../sourceInfo.siteCode[0].value'}
    parameter: {from: '../../variable.variableCode[0].value'}
    method: {from: '../method[0].methodID'}
    time: {from: dateTime, type: time}
    value: {type: float, missing: [-999999]}
    unit: {from: ../../variable.unit.unitCode, optional: true}
    qualifiers: {type: json, optional: true, about: 'P provisional, A approved, e estimated, Ice, ~ interpolated.'}
  key: [site, parameter, method, time]
