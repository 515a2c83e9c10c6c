files: drop/log-*.csv
columns: {time: {type: time}, event: {fix: trim}, volts: {type: float}, lit: {type: bool}}
