url: mqtt://${BROKER}/tanks/+
capture: {topic: 'tanks/(?P<tank>\w+)'}
columns: {tank: {value: '{tank}'}, time: {from: ts, type: time}, level: {type: float}}
key: [tank, time]
