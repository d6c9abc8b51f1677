name: connector/window-blocks
description: With a sliding window and unequal block sizes, a transfer is refused or exact.
labels: [connector, large]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  # Each window starts with a block on both sides, since the rows before a window do not matter.
  window: [32, 40, 56]
  blocks:
    - {name: decode-larger, prefill: 1, decode: 2}
    - {name: decode-smaller, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include:
      file: _open.yaml
      with: {role: "prefill", scale: $(blocks.prefill), window: $(window), lens: [$(96 + window)]}
    as: prefill
  - include:
      file: _open.yaml
      with: {role: "decode", scale: $(blocks.decode), window: $(window), lens: [$(96 + window)]}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
