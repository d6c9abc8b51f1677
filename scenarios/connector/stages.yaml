name: connector/stages
description: With pipeline stages, a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  pp:
    - {name: 2-to-1, prefill: 2, decode: 1}
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 2-to-2, prefill: 2, decode: 2}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(pp.prefill)}
  decode: {count: $(pp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", pp: $(pp.prefill)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", pp: $(pp.decode)}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
