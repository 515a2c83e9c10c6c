like: thingspeak
about: One field of a ThingSpeak channel.
takes:
  field: {about: 'The field''s number, from 1 to 8.'}
fits:
  paths: '{host}/channels/{channel}/field/{field}.json'
source:
  url: '{host}/channels/{channel}/fields/{field}.json'
