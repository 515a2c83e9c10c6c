about: A Prometheus range query, at fixed steps.
takes:
  query: {about: The PromQL expression.}
  step: {about: The time between two values., default: 60s}
  token: {about: A bearer token., optional: true, secret: true}
  host: {about: The server., default: 'http://localhost:9090'}
fits:
  signs: {has: [status, data.resultType, 'data.result[0].metric', 'data.result[0].values']}
source:
  url: '{host}/api/v1/query_range'
  query: {query: '{query}', start: '{start}', end: '{end}', step: '{step}'}
  headers: {Authorization: 'Bearer {token}'}
  # Values are worked out at steps from the start, and at most 11,000 at once. One in the future would be made up.
  since: {first: 15d, align: '{step}', lag: '{step}', step: '10000 * {step}', lookback: 10m, format: epoch_s}
  complaints: {error: error, warning: warnings}
  rows: data.result[].values[]
  names: [time, value]
  columns:
    labels: {from: ../metric, type: json}
    time: {type: time, format: epoch_s}
    metric: {from: ../metric.__name__, optional: true}
    value: {type: float, missing: [NaN, +Inf, -Inf]}
  key: [labels, time]
