about: SenML packs in JSON. A row is a record.
fits:
  signs:
    - {head: ['\A\s*\[\s*\{', '"b[nt]"\s*:', '"(v|vs|vb|vd|s)"\s*:']}
    - {has: '[0].n', head: '"(v|vs|vb|vd|s)"\s*:', only: [n, t, u, v, vs, vb, vd, s, ut, l, ct]}
source:
  format: senml
  # The unit is part of the key, so it cannot be NULL.
  absent: {u: none}
  columns:
    name: {from: n}
    unit: {from: u}
    time: {from: t, type: time, format: epoch_s}
    device: {from: bn, optional: true, about: The base name.}
    value: {from: v, type: float, optional: true}
    text_value: {from: vs, optional: true}
    bool_value: {from: vb, type: bool, optional: true}
    data_value: {from: vd, optional: true, about: 'Bytes, in base64url.'}
    sum: {from: s, type: float, optional: true}
  key: [name, unit, time]
