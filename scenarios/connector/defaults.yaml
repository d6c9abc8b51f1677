name: connector/defaults
description: A stack must not refuse its default settings, and the transfer must be exact.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1}
    - {name: 2-to-2, prefill: 2, decode: 2}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), if_refused: fail}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), if_refused: fail}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
