name: connector/odd-splits
description: If neither side's number of ranks divides the other's, a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  tp:
    - {name: 2-to-3, prefill: 2, decode: 3}
    - {name: 3-to-2, prefill: 3, decode: 2}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), heads: 6, expiry: 10s}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), heads: 6, expiry: 10s}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
