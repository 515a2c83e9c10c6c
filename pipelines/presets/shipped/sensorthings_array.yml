like: sensorthings
about: The same observations as a `dataArray`, which is far smaller.
fits:
  signs: {has: ['value[0].components', 'value[0].dataArray'], head: phenomenonTime}
  cases: []
source:
  query: {$resultFormat: dataArray}
  rows: value[].dataArray[]
  names: ../components
  absent: {id: {from: '@iot.id'}}
  columns:
    id: {from: id}
