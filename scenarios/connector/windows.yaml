name: connector/windows
description: Layers with a sliding window hold only their last blocks, and those must arrive.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  window: [32, 40]
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1}
    - {name: 2-to-1, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), window: $(window), lens: [130, 96, 20]}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), window: $(window), lens: [130, 96, 20]}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
