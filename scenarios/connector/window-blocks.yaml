name: connector/window-blocks
description: With a sliding window and unequal block sizes, a transfer is refused or exact.
labels: [connector, large]
matrix:
  tokens: [96, 120, 130]
  blocks:
    - {name: decode-larger, prefill: 1, decode: 2}
    - {name: decode-smaller, prefill: 2, decode: 1}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "prefill", scale: $(blocks.prefill), window: 40, lens: [$(tokens)]}}
    as: prefill
  - include: {file: _open.yaml, with: {role: "decode", scale: $(blocks.decode), window: 40, lens: [$(tokens)]}}
    as: decode
  - include: {file: _exact.yaml, with: {from: prefill, to: decode}}
