like: thingspeak
about: A ThingSpeak channel's feed as CSV, which is also its export.
fits:
  signs: {head: '\A"?created_at"?,"?entry_id"?,"?field\d'}
  paths: '{host}/channels/{channel}/feed.csv'
source:
  url: '{host}/channels/{channel}/feeds.csv'
  rows: null
  columns:
    channel: {value: '{channel}'}
