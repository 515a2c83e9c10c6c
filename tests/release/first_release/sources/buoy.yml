columns: {time: {type: time}, wind: {type: float}, tendency: {type: float}}
key: [time]
parts:
  - files: drop/buoy-live.csv
  - files: drop/buoy-archive.csv
    columns: {tendency: {optional: true}}
