like: open_meteo
about: Open-Meteo's hourly forecast. Each run revises the hours that it covers.
takes:
  api: {about: 'The last step of the path, such as marine or air-quality on their hosts.', default: forecast}
  host: {about: The server., default: 'https://api.open-meteo.com'}
source:
  url: '{host}/v1/{api}'
  query: {start_date: null, end_date: null}
  since: null
