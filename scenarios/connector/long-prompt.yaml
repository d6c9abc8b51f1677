name: connector/long-prompt
description: A prompt is so long that prefill computes it in chunks, and may send each as it is done.
labels: [connector]
env: {UCX_TLS: ^sm} # As over a network, a transfer then needs both of its ends to run.
matrix:
  window: [0, 1000]
vars: {adapter: vllm, options: {}}
procs:
  prefill: {count: 1}
  decode: {count: 1}
steps:
  - each: {role: [prefill, decode]}
    as: sides
    include: {file: _open.yaml, with: {role: $(role), tokens_per_block: 16, window: $(window), lens: [50, 8700]}}
  - include: {file: _exact.yaml, with: {from: "$(sides[0])", to: "$(sides[1])"}}
