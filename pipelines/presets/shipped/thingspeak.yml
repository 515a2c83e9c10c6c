about: A ThingSpeak channel's feed.
takes:
  channel: {about: The channel's number., list: each}
  api_key: {about: The read key of a private channel., optional: true, secret: true}
  host: {about: The server., default: 'https://api.thingspeak.com'}
fits:
  signs: {has: [channel.id, 'feeds[0].entry_id', 'feeds[0].created_at']}
  paths: '{host}/channels/{channel}/feed.json'
  paging: [results]
  ago: {days: d, minutes: m}
  zone_in: timezone
  labels: channel.{column}
source:
  url: '{host}/channels/{channel}/feeds.json'
  query: {results: 8000, api_key: '{api_key}'}
  # Without a start, the server may begin a day ago.
  since: {param: start, first: 2010-01-01, lookback: 1h, format: '%Y-%m-%d %H:%M:%S'}
  # It gives the newest rows of a span, and no sign of a cut.
  next: {back: 8000, param: end}
  complaints: {error: error}
  rows: feeds
  columns:
    channel: {from: /channel.id}
    entry_id: {type: int}
    time: {from: created_at, type: time}
    field1: {type: float, optional: true}
    field2: {type: float, optional: true}
    field3: {type: float, optional: true}
    field4: {type: float, optional: true}
    field5: {type: float, optional: true}
    field6: {type: float, optional: true}
    field7: {type: float, optional: true}
    field8: {type: float, optional: true}
  key: [channel, entry_id]
