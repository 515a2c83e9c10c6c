about: An OpenAQ sensor's measurements.
takes:
  sensor: {about: The sensor's number., list: each}
  period: {about: 'measurements, hours or days.', default: measurements}
  api_key: {about: The API key., default: '${OPENAQ_API_KEY}', secret: true}
  host: {about: The server., default: 'https://api.openaq.org'}
fits:
  signs: {has: ['results[0].period.datetimeTo.utc', 'results[0].parameter.name']}
  paged_at: '/v3/sensors/\d+/'
  paging: [limit, page]
source:
  url: '{host}/v3/sensors/{sensor}/{period}'
  query: {datetime_from: '{start}', datetime_to: '{end}', limit: 1000}
  headers: {X-API-Key: '{api_key}'}
  since: {first: 30d, step: 1y, lookback: 3d}
  # `meta.found` may be a text such as ">1000", so it cannot tell the end.
  next: {param: page, start: 1, size: 1000}
  # 2,000 requests an hour. Going beyond it again and again gets a key banned.
  settings: {delay: 1800ms, concurrency: 1}
  rows: results
  columns:
    sensor: {value: '{sensor}'}
    time: {from: period.datetimeTo.utc, type: time, about: The end of the period.}
    period_start: {from: period.datetimeFrom.utc, type: time}
    parameter: {from: parameter.name}
    value: {type: float}
    unit: {from: parameter.units, optional: true}
    has_flags: {from: flagInfo.hasFlags, type: bool, optional: true}
    percent_complete: {from: coverage.percentComplete, type: float, optional: true}
  key: [sensor, time]
