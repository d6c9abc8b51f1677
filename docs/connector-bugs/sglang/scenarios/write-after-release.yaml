name: sglang-bugs/write-after-release
description: Prefill stalls in the middle of a transfer, and writes the rest when another request has decode's pages.
env: {UCX_TLS: ^sm}
vars: {backend: nixl}
procs: {prefill: {}, decode: {}}
steps:
  - kv.cache:
      <<: &model
        seq_lens: [4096, 1]
        layers: 16
        layout: [plane, layer, block, token, head]
        separate: [plane, layer]
        heads: 2
        head_size: 64
        tokens_per_block: 16
        reserved_blocks: 1
      fill: {model: 1}
    proc: prefill
    as: source
  - kv.cache: *model
    proc: decode
    as: target
  - connector.open: {adapter: sglang, options: {backend: $(backend)}, role: prefill, caches: source}
    as: producer
  - connector.open: {adapter: sglang, options: {backend: $(backend)}, role: decode, caches: target, expiry: 3s}
    as: consumer
  - connector.transfer: {from: producer, to: consumer, seqs: [1]}
  - connector.transfer: {from: producer, to: consumer, seqs: [0], wait: false}
    as: request
  - connector.step: {instance: consumer}
  - sleep: 500ms
  # Decode is frozen only so that the transfer is still under way when prefill stalls.
  - proc.kill: {name: decode, signal: stop}
  - connector.step: {instance: producer, times: 3}
  - sleep: 500ms
  - proc.kill: {name: prefill, signal: stop}
  - proc.kill: {name: decode, signal: cont}
  - connector.abort: {request: request, side: decode}
  - kv.fill: {cache: target, fill: {model: 2}}
  - proc.kill: {name: prefill, signal: cont}
  - sleep: 1s
  - compare: {actual: target, expected: {model: 2}}
