url: ${SITE}/traps
columns: {id: {type: int}, photo: {type: file}}
key: [id]
dedup: {match: [photo]}
