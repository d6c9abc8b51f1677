name: connector/two-prefills
description: One decode instance is served by two prefill instances with different block sizes, in turn.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 2}
  decode: {count: 1}
steps:
  - include: {file: _open.yaml, with: {role: "decode", scale: 2}}
    as: decode
  - each: {first: [0, 1]}
    as: prefills
    include: {file: _open.yaml, with: {role: "prefill", first: $(first), scale: $(1 + first)}}
  - each: {turn: [0, 1, 0]}
    steps:
      - include: {file: _reuse.yaml, with: {side: decode, model: 7}}
      - include: {file: _exact.yaml, with: {from: "$(prefills[turn])", to: decode}}
