url: ${SITE}/plant
columns: {time: {type: time}, status: {}}
key: [time]
balance: {by: status, param: status, min_rows: 6}
