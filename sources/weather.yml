# Open-Meteo's hourly forecast. Its data is CC BY 4.0, and needs no key for non-commercial use.
url: https://api.open-meteo.com/v1/forecast?latitude={lat}&longitude={lon}&hourly=temperature_2m
params: [{city: Berlin, lat: 52.52, lon: 13.41}, {city: Lisbon, lat: 38.72, lon: -9.14}]
settings: {robots: false}   # a documented API, meant for programs
rows: {zip: hourly}         # parallel arrays
columns:
  city: {value: "{city}"}
  time: {type: time, zone: /utc_offset_seconds}
  temp_c: {from: temperature_2m, type: float, range: [-90, 60]}
key: [city, time]
