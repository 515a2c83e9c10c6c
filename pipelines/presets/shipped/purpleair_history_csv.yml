like: purpleair_history
about: The same history as CSV.
fits:
  signs: {head: '\Atime_stamp,sensor_index,'}
source:
  url: '{host}/v1/sensors/{sensor}/history/csv'
  rows: null
  names: null
  missing: ['null']
  # A saved file names its sensor in each row.
  absent: {/sensor_index: {from: sensor_index}}
