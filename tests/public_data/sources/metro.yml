columns:
  time: {from: date_time, type: time, zone: America/Chicago}
  volume: {from: traffic_volume, type: int}
  holiday: {}
  temp: {type: float, missing: [0]}
  rain_1h: {type: float}
  snow_1h: {type: float}
  clouds_all: {type: int}
  weather_main: {}
  weather_description: {}
key: [time]
