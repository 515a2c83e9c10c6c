rules:
  - {id: plausible, check: temp < 40}
  - id: side
    lookup: {rows: [{id: a, side: east}, {id: b, side: west}, {id: c, side: west}], on: {device: id}, fill: [side]}
