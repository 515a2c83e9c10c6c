url: ${SITE}/roof/{device}
params: {device: [a, b, c]}
since: {param: start, lookback: 5m}
columns:
  device: {value: '{device}'}
  time: {from: ts, type: time, quality: gap}
  temp: {type: float, fix: decimal_comma, missing: [-999], unit: degC, quality: spike, about: In the shade}
  kwh: {type: float, kind: counter}
key: [device, time]
dedup: {within: 2s, max_variance: {temp: 0.01}}
rules: rules.yml
rollup: {10m: 1h, 1h: forever}
