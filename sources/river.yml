# The last day's discharge at two river gauges, from the USGS instantaneous-values service.
# Provisional values get revised: a later run replaces them, and keeps the old ones in gleanery_removed.
url: https://waterservices.usgs.gov/nwis/iv/?format=json&sites={sites}&parameterCd=00060&period=P1D
params: {sites: "01491000,01645000"}
rows: value.timeSeries[].values[].value[]   # each [] descends one list, and each ../ climbs one
columns:
  site: {from: "../../sourceInfo.siteCode[0].value"}
  parameter: {from: "../../variable.variableCode[0].value", about: "00060 is discharge, in cubic feet a second"}
  method: {from: "../method[0].methodID"}
  time: {from: dateTime, type: time}
  value: {type: float, missing: [-999999]}
  qualifiers: {type: json, about: "P is provisional, A approved, e estimated"}
key: [site, parameter, method, time]
