about: USGS continuous values from the newer OGC API.
takes:
  site: {about: 'The monitoring location, such as USGS-01491000.', list: each}
  parameter: {about: 'Parameter codes, such as 00060. Without them, all come.', optional: true, list: joined}
  api_key: {about: A key raises the hourly quota., optional: true, secret: true}
  host: {about: The server., default: 'https://api.waterdata.usgs.gov'}
fits:
  signs: {has: ['features[0].properties.time_series_id', 'features[0].properties.monitoring_location_id', 'features[0].properties.time']}
  paged_at: '/ogcapi/v\d/collections/[^/]+/items/?$'
  paging: [limit, offset, cursor]
source:
  url: '{host}/ogcapi/v0/collections/continuous/items'
  query: {f: json, monitoring_location_id: '{site}', parameter_code: '{parameter}', time: '{start}/{end}', limit: 10000}
  headers: {X-Api-Key: '{api_key}'}
  since: {first: 7d, step: 1y, lookback: 3d, recheck: {last: 120d, every: 30d}}
  next: {link: 'links[rel=next].href', optional: true}
  settings: {concurrency: 2}
  rows: features
  # A row's `id` changes at every refresh, so it is left out.
  columns:
    series: {from: properties.time_series_id}
    time: {from: properties.time, type: time}
    site: {from: properties.monitoring_location_id}
    parameter: {from: properties.parameter_code}
    value: {from: properties.value, type: float}
    unit: {from: properties.unit_of_measure, optional: true}
    approval_status: {from: properties.approval_status, optional: true}
    qualifiers: {from: properties.qualifier, type: json, optional: true}
    last_modified: {from: properties.last_modified, type: time, optional: true}
  key: [series, time]
