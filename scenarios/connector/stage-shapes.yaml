name: connector/stage-shapes
description: >-
  Prefill has two pipeline stages, and decode has none. With stages of unequal length, a window or an unequal split,
  a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  model:
    - {name: even, layers: 4, window: 0, heads: 4, planes: 2}
    - {name: uneven, layers: 5, window: 0, heads: 4, planes: 2}
    - {name: window, layers: 4, window: 40, heads: 4, planes: 2}
    - {name: mla, layers: 5, window: 0, heads: 1, planes: 1}
  decode_tp: [1, 2]
vars:
  adapter: vllm
  options: {}
procs:
  prefill: {count: 2}
  decode: {count: $(decode_tp)}
steps:
  - each: {side: [{role: prefill, tp: 1, pp: 2}, {role: decode, tp: $(decode_tp), pp: 1}]}
    as: sides
    include:
      file: _open.yaml
      with:
        role: $(side.role)
        tp: $(side.tp)
        pp: $(side.pp)
        tokens_per_block: 16
        layers: $(model.layers)
        window: $(model.window)
        heads: $(model.heads)
        rows: {planes: $(model.planes), head_size: 32, dtype: fp16}
  - include: {file: _exact.yaml, with: {from: "$(sides[0])", to: "$(sides[1])"}}
