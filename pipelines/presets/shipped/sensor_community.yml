about: The last five minutes of all sensors of sensor.community. Run it at least that often.
takes:
  host: {about: The server., default: 'https://data.sensor.community'}
open: {optional: true}
fits:
  signs: {has: ['[0].sensor.id', '[0].timestamp', '[0].sensordatavalues']}
  remarks: [sensor.community writes its times in UTC.]
source:
  url: '{host}/static/v1/data.json'
  pivot: {list: sensordatavalues, name: value_type, value: value}
  columns:
    sensor: {from: sensor.id}
    time: {from: timestamp, type: time, zone: UTC}
    sensor_type: {from: sensor.sensor_type.name, optional: true}
    location: {from: location.id}
    latitude: {from: location.latitude, type: float, optional: true}
    longitude: {from: location.longitude, type: float, optional: true}
    P1: {type: float, unit: µg/m³, optional: true, about: PM10}
    P2: {type: float, unit: µg/m³, optional: true, about: PM2.5}
    temperature: {type: float, unit: degC, optional: true}
    humidity: {type: float, unit: '%', optional: true}
    pressure: {type: float, unit: Pa, optional: true}
  key: [sensor, time]
