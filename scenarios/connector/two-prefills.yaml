name: connector/two-prefills
description: One decode instance is served by two prefill instances in turn, whose block sizes may differ.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  # Decode and the second prefill have the larger blocks.
  blocks:
    - {name: equal, scale: 1}
    - {name: unequal, scale: 2}
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 2}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "decode", scale: $(blocks.scale)}}
    as: decode
  - each: {first: [0, 1]}
    as: prefills
    include: {file: _open.yaml, with: {role: "prefill", first: $(first), scale: "$(first == 0 ? 1 : blocks.scale)"}}
  - each: {turn: [0, 1, 2]}
    include: {file: _next.yaml, with: {from: "$(prefills[turn % 2])", to: decode, sent: $(2 + turn)}}
