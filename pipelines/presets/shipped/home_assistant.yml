about: The state history of Home Assistant entities.
takes:
  entity: {about: 'An entity''s id, such as sensor.power.', list: each}
  token: {about: A long-lived access token., default: '${HOME_ASSISTANT_TOKEN}', secret: true}
  host: {about: The server., default: 'http://homeassistant.local:8123'}
fits:
  signs: {has: ['[0][0].entity_id', '[0][0].state', '[0][0].last_changed']}
  paths: '{host}/api/history/period'
source:
  url: '{host}/api/history/period/{start}'
  query: {filter_entity_id: '{entity}', end_time: '{end}', skip_initial_state: ''}
  headers: {Authorization: 'Bearer {token}'}
  since: {first: 10d, lookback: 10m}
  settings: {concurrency: 1}
  # A row at the very start is the state that held then, with a false time.
  capture: {url: '/history/period/(?P<asked>[^?/]+)|$'}
  reject: {time: '{asked}'}
  rows: '[][]'
  # With minimal_response, only the first row has these.
  absent:
    entity_id: {from: '../[0].entity_id'}
    attributes.unit_of_measurement: {from: '../[0].attributes.unit_of_measurement'}
  columns:
    entity: {from: entity_id}
    time: {from: last_changed, type: time}
    value: {from: state, type: float, fix: {pattern: '(?s)^(?:([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|.*)$', to: '$1'}, about: The state if it is a number.}
    state: {about: 'The state as it was sent, such as on or unavailable.'}
    unit: {from: attributes.unit_of_measurement, optional: true}
  key: [entity, time]
