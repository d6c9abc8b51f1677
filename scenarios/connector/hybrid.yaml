name: connector/hybrid
description: >-
  A model has layers of full attention beside layers with a window, or beside Mamba 2 layers. Each kind has its own
  table.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  beside: [window, mamba]
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1}
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 2-to-1, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - each: {role: [prefill, decode]}
    as: sides
    include: {file: _open-hybrid.yaml, with: {role: $(role), ranks: "$(tp[role])"}}
  - connector.transfer: {from: "sides[0].instance", to: "sides[1].instance"}
    as: request
  - each: {side: $(sides), rank: $(side.shards), i: $(0..len(rank.caches)-1)}
    compare: {actual: "rank.caches[i]", expected: {model: $(1 + i)}}
  - each: {side: $(sides), rank: $(side.shards)}
    name: the blocks of other requests are as they were
    compare: {actual: rank.others, expected: {model: 9}}
  - connector.wait: {request: request, side: prefill}
