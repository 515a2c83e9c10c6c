about: An NDBC station's standard meteorological data for the last 45 days, and for past years.
takes:
  station: {about: 'The station''s id, such as 46042.', list: each}
  year: {about: 'Past years, from 2005 on. Their checked values win.', optional: true, list: each}
  host: {about: The server., default: 'https://www.ndbc.noaa.gov'}
fits:
  signs: {head: '\A#?(YY)?YY +MM +DD +hh +mm +WD(IR)? +WSPD +GST +WVHT'}
  paths: '{host}/data/realtime2/{station}.txt'
  remarks: [NDBC writes its times in UTC.]
source:
  parts:
    - url: '{host}/data/realtime2/{station|upper}.txt'
    - url: '{host}/data/historical/stdmet/{station|lower}h{year}.txt.gz'
  # Without a column mm, the month MM would be taken for it.
  capture: {head: '^\W*(?P<minutes>Y+ +MM +DD +hh +mm) '}
  absent: {PRES: {from: BAR*}, WDIR: {from: WD}}
  missing: [MM]
  # Archives write nines, and 99 is a real direction.
  columns:
    station: {value: '{station|upper}'}
    time: {from: [YY*, MM, DD, hh, mm], type: time, format: '%Y %m %d %H %M', zone: UTC}
    WDIR: {type: int, missing: [999], unit: degT, about: Wind direction}
    WSPD: {type: float, missing: [99], unit: m/s, about: Wind speed}
    GST: {type: float, missing: [99], unit: m/s, about: Gust}
    WVHT: {type: float, missing: [99], unit: m, about: Significant wave height}
    DPD: {type: float, missing: [99], unit: s, about: Dominant wave period}
    APD: {type: float, missing: [99], unit: s, about: Average wave period}
    MWD: {type: int, missing: [999], unit: degT, about: Wave direction}
    PRES: {type: float, missing: [9999], unit: hPa, about: Pressure at sea level}
    ATMP: {type: float, missing: [999], unit: degC, about: Air temperature}
    WTMP: {type: float, missing: [999], unit: degC, about: Water temperature}
    DEWP: {type: float, missing: [999], unit: degC, about: Dew point}
    VIS: {type: float, missing: [99], about: Visibility}
    PTDY: {type: float, missing: [99], unit: hPa, optional: true, about: Pressure tendency}
    TIDE: {type: float, missing: [99], unit: ft, optional: true, about: Water level}
  key: [station, time]
