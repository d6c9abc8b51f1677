name: connector/prefix-blocks
description: With a prefix hit and unequal block sizes, or a window, a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  tokens: [100, 120]
  windowed: [false, true]
  blocks:
    - {name: equal, prefill: 1, decode: 1}
    - {name: decode-larger, prefill: 1, decode: 2}
    - {name: decode-smaller, prefill: 2, decode: 1}
vars:
  adapter: vllm
  options: {}
  cached_tokens: 64
  # The window starts with a block on both sides.
  window: "$(windowed ? tokens - 32 : 0)"
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", scale: $(blocks.prefill), lens: [$(tokens)], window: $(window)}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", scale: $(blocks.decode), lens: [$(tokens)], window: $(window)}}
    as: decode
  - include: {file: _prefix.yaml, with: {from: prefill, to: decode, tokens: $(cached_tokens)}}
