name: connector/block-sizes
description: With unequal block sizes, a transfer is refused or exact.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1}
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 2-to-1, prefill: 2, decode: 1}
  blocks:
    - {name: decode-larger, prefill: 1, decode: 2}
    - {name: decode-smaller, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), scale: $(blocks.prefill)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), scale: $(blocks.decode)}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
