files: drop/shops-*.csv
columns: {id: {type: int}, name: {}, street: {}, city: {}, phone: {}}
key: [id]
dedup: {match: auto}
