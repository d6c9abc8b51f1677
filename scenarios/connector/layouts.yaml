name: connector/layouts
description: With any layout on both sides, a transfer is refused or exact.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  layout:
    - {name: LBHNC, axes: [layer, block, head, token, plane], separate: []}
    - {name: LBNHC, axes: [layer, block, token, head, plane], separate: []}
    - {name: BLHNC, axes: [block, layer, head, token, plane], separate: []}
    - {name: BLNHC, axes: [block, layer, token, head, plane], separate: []}
    - {name: BHLNC, axes: [block, head, layer, token, plane], separate: []}
    - {name: LHBNC, axes: [layer, head, block, token, plane], separate: []}
    - {name: planes-NHD, axes: [plane, layer, block, token, head], separate: [plane, layer]}
    - {name: planes-HND, axes: [plane, layer, block, head, token], separate: [plane, layer]}
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1}
    - {name: 1-to-2, prefill: 1, decode: 2}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), layout: $(layout)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), layout: $(layout)}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
