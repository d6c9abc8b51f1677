name: connector/prefix-hits
description: Decode holds a part of the request already, or all of it.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  cached_tokens: [32, 50, 96]
  tp:
    - {name: 1-to-1, prefill: 1, decode: 1}
    - {name: 2-to-1, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: $(tp.prefill)}
  decode: {count: $(tp.decode)}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", tp: $(tp.prefill), lens: [96]}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", tp: $(tp.decode), lens: [96]}}
    as: decode
  - include: {file: _prefix.yaml, with: {from: prefill, to: decode, tokens: $(cached_tokens)}}
