about: Water levels, tide predictions and weather of a NOAA CO-OPS station.
takes:
  station: {about: The station's number., list: each, otherwise: /metadata.id}
  product:
    about: Such as water_level, hourly_height, high_low, one_minute_water_level, predictions, wind or air_temperature.
    default: water_level
    list: each
    when:
      one_minute_water_level: {since: {step: 3d}}
      hourly_height: {since: {step: 360d, first: 90d, lag: 45d}}
      high_low: {since: {step: 360d, first: 90d, lag: 45d}, columns: {tide: {from: ty, fix: trim}}}
      predictions:
        rows: predictions
        since: {recheck: null}
        columns: {tide: {from: type, optional: true}, sigma: null, flags: null, quality: null}
      wind:
        columns:
          value: {from: s, about: Wind speed}
          direction: {from: d, type: float}
          gust: {from: g, type: float}
          sigma: null
          quality: null
  datum: {about: What the levels count from., default: MLLW}
  units: {about: metric or english., default: metric}
  host: {about: The server., default: 'https://api.tidesandcurrents.noaa.gov'}
# The answer never says its zone.
zone_if: {time: {time_zone: gmt}}
fits:
  signs:
    - {has: [metadata.id, metadata.lat, 'data[0].t', 'data[0].v']}
    - {has: [metadata.id, metadata.lat, 'data[0].t', 'data[0].dr', 'data[0].g']}
    - {has: ['predictions[0].t', 'predictions[0].v']}
  cases:
    - {has: 'data[0].dr', keys: {params: {product: wind}}}
    - {has: 'data[0].ty', keys: {params: {product: high_low}}}
    - {has: predictions, keys: {params: {product: predictions}}}
  ago: {range: h}
  own_span: [date]
source:
  url: '{host}/api/prod/datagetter'
  query:
    station: '{station}'
    product: '{product}'
    begin_date: '{start}'
    end_date: '{end}'
    datum: '{datum}'
    units: '{units}'
    time_zone: gmt
    format: json
  # A span without data is an error, so each is whole days. Preliminary levels are verified weeks later.
  since: {first: 7d, step: 30d, lookback: 1d, align: 1d, lag: 1h, format: '%Y%m%d %H:%M', recheck: {last: 90d, every: 30d}}
  settings: {concurrency: 2}
  complaints: {error: error.message}
  rows: data
  columns:
    station: {value: '{station}'}
    product: {value: '{product}'}
    time: {from: t, type: time, zone: UTC}
    value: {from: v, type: float}
    sigma: {from: s, type: float, optional: true}
    flags: {from: f, optional: true}
    quality: {from: q, optional: true, about: 'p preliminary, v verified.'}
    datum: {value: '{datum}'}
    units: {value: '{units}'}
  key: [station, product, time]
