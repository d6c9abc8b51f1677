name: connector/splits
description: With unequal splits, and with more ranks than heads, a transfer is refused or exact.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  heads: [1, 2, 8]
  tp:
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 1-to-4, prefill: 1, decode: 4}
    - {name: 2-to-1, prefill: 2, decode: 1}
    - {name: 2-to-4, prefill: 2, decode: 4}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), heads: $(heads)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), heads: $(heads)}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
