url: ${SITE}/registry
search: {limit: 10}
max_pages: 3
columns: {id: {type: int}, region: {}}
key: [id]
