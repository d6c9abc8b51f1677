name: connector/large-blocks
description: With blocks of 64 tokens, of which the last is partly filled, a prefix hit and a window are exact.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  window: [0, 100]
  tp:
    - {name: 1-to-2, prefill: 1, decode: 2}
    - {name: 2-to-1, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include:
      file: _open.yaml
      with: {role: "prefill", tp: $(tp.prefill), tokens_per_block: 64, window: $(window), lens: [200]}
    as: prefill
  - include:
      file: _open.yaml
      with: {role: "decode", tp: $(tp.decode), tokens_per_block: 64, window: $(window), lens: [200]}
    as: decode
  - include: {file: _prefix.yaml, with: {from: prefill, to: decode, tokens: 128}}
