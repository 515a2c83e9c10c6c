about: One sensor's daily files in the archive of sensor.community.
takes:
  sensor: {about: The sensor's number., list: each}
  type: {about: 'Its type, such as sds011 or dht22.', list: each}
  ending: {about: 'The end of the file names: csv or csv.gz.', default: csv}
  host: {about: The server., default: 'https://archive.sensor.community'}
open: {optional: true}
fits:
  signs: {head: '\Asensor_id;sensor_type;location;lat;lon;timestamp'}
  remarks: [sensor.community writes its times in UTC.]
source:
  url: '{host}/{start}/{start}_{type|lower}_sensor_{sensor}.{ending}'
  # A day is exported at about 08:00 on the next.
  since: {first: 9d, step: 1d, lag: 34h, format: '%Y-%m-%d'}
  columns:
    sensor: {from: sensor_id}
    time: {from: timestamp, type: time, zone: UTC}
    sensor_type: {}
    location: {}
    latitude: {from: lat, type: float}
    longitude: {from: lon, type: float}
    P1: {type: float, unit: µg/m³, optional: true, about: PM10}
    P2: {type: float, unit: µg/m³, optional: true, about: PM2.5}
    temperature: {type: float, unit: degC, optional: true}
    humidity: {type: float, unit: '%', optional: true}
    pressure: {type: float, unit: Pa, optional: true}
  key: [sensor, time]
