name: connector/wide-prefill
description: With four prefill ranks, a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  heads: [1, 2, 8]
  tp:
    - {name: 4-to-1, prefill: 4, decode: 1}
    - {name: 4-to-2, prefill: 4, decode: 2}
    - {name: 4-to-4, prefill: 4, decode: 4}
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
