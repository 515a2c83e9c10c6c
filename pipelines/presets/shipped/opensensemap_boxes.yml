like: opensensemap_box
about: The same for a list of boxes. Narrow it with `query`.
takes:
  box: null
fits:
  signs:
    - {has: ['[0]._id', '[0].sensors[0]._id', '[0].sensors[0].title']}
    - {has: ['result[0]._id', 'result[0].sensors[0]._id', 'result[0].sensors[0].title']}
  cases:
    - {has: result, keys: {rows: 'result[].sensors[]'}}
source:
  url: '{host}/boxes'
  # Without it, a sensor's latest measurement is only an id.
  query: {full: 'true'}
  rows: '[].sensors[]'
