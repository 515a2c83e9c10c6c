about: The observations of an OGC SensorThings datastream.
takes:
  host: {about: 'The service''s address, up to the version.'}
  datastream: {about: 'The datastream''s id. One that is text has its own quotes: "''air''".', list: each}
  version: {about: The version in the path., default: '1.1'}
fits:
  signs: {has: ['value[0].@iot.id', 'value[0].phenomenonTime']}
  paged_at: '/v1\.\d/(.*/)?Observations/?$'
  query: {$filter: 'phenomenonTime gt {start}'}
  paging: [$top, $skip, $orderby]
  cases:
    - has: ['value[0].Datastream.@iot.id']
      keys: {columns: {datastream: {from: Datastream.@iot.id}}}
source:
  url: '{host}/v{version}/Datastreams({datastream})/Observations'
  # The links count rows, so even rows of one time need an order.
  query: {$filter: 'phenomenonTime ge {start}', $orderby: 'phenomenonTime asc,id asc', $top: 1000}
  since: {first: 1800-01-01, lookback: 2h}
  # A short page is not the end.
  next: {link: '@iot.nextLink', optional: true}
  complaints: {error: error}
  rows: value
  columns:
    id: {from: '@iot.id'}
    datastream: {value: '{datastream}'}
    time: {from: phenomenonTime, type: time, format: interval_end, about: 'The instant, or the end of the interval.'}
    period_start: {from: phenomenonTime, type: time, format: interval_start}
    result: {type: float, fix: {pattern: '(?s)^(?:([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|.*)$', to: '$1'}, about: The result if it is a number.}
    result_text: {from: result, about: The result as it was sent.}
    quality: {from: resultQuality, type: json, optional: true}
  # Times can repeat.
  key: [datastream, id]
