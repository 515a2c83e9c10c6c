like: purpleair
about: The latest values of one PurpleAir sensor.
takes:
  sensors: null
  sensor: {about: The sensor's number., list: each}
fits:
  signs: {has: [api_version, sensor.sensor_index]}
source:
  url: '{host}/v1/sensors/{sensor}'
  query: {show_only: null}
  since: null
  rows: sensor
  names: null
