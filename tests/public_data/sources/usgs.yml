rows: value.timeSeries[].values[].value[]
columns:
  device: {from: "../../sourceInfo.siteCode[0].value"}
  parameter: {from: "../../variable.variableCode[0].value"}
  method: {from: "../method[0].methodID"}
  time: {from: dateTime, type: time}
  value: {type: float, missing: [-999999]}
  qualifiers: {type: json}
key: [device, parameter, method, time]
