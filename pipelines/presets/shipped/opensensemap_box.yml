about: The sensors of an openSenseMap box, each with its title, unit and latest value.
takes:
  box: {about: The box's id., list: each}
  host: {about: The server., default: 'https://api.opensensemap.org'}
fits:
  signs: {has: [_id, 'sensors[0]._id', 'sensors[0].title']}
  remarks: ['A row is a sensor with its latest value. To keep each value, write `key: [sensor, time]`.']
source:
  url: '{host}/boxes/{box}'
  rows: sensors
  columns:
    box: {from: ../_id}
    box_name: {from: ../name, optional: true}
    sensor: {from: _id}
    title: {}
    unit: {optional: true}
    sensor_type: {from: sensorType, optional: true}
    time: {from: lastMeasurement.createdAt, type: time, optional: true}
    value: {from: lastMeasurement.value, type: float, optional: true}
  # A sensor that has never measured has no time.
  key: [sensor]
