name: connector/mixed-layouts
description: Between two different layouts, a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  source: &layouts
    - {name: LBHNC, axes: [layer, block, head, token, plane], separate: []}
    - {name: LBNHC, axes: [layer, block, token, head, plane], separate: []}
    - {name: BLHNC, axes: [block, layer, head, token, plane], separate: []}
    - {name: BLNHC, axes: [block, layer, token, head, plane], separate: []}
    - {name: BHLNC, axes: [block, head, layer, token, plane], separate: []}
    - {name: LHBNC, axes: [layer, head, block, token, plane], separate: []}
    - {name: planes-NHD, axes: [plane, layer, block, token, head], separate: [plane, layer]}
    - {name: planes-HND, axes: [plane, layer, block, head, token], separate: [plane, layer]}
  target: *layouts
where: source.name != target.name
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", layout: $(source)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", layout: $(target)}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
