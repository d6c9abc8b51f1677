name: vllm-bugs/read-after-expiry
description: Decode stalls for longer than prefill's lease, and reads blocks that another request has by then.
procs: {decode: {}}
steps:
  - kv.cache:
      <<: &model
        seq_lens: [64]
        layout: [layer, block, head, token, plane]
        layers: 2
        heads: 2
        head_size: 64
        pool_blocks: 16
        reserved_blocks: 1
      tokens_per_block: 16
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, tokens_per_block: 16}
    proc: decode
    as: target
  - connector.open: {adapter: vllm, role: prefill, caches: source, expiry: 2s}
    as: producer
  - connector.open: {adapter: vllm, role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer, wait: false}
    as: request
  - proc.kill: {name: decode, signal: stop}
  - connector.wait: {request: request, side: prefill}
  - kv.fill: {cache: source, fill: {model: 2}}
  - proc.kill: {name: decode, signal: cont}
  - connector.wait: {request: request}
    error: [ok, peer_lost]
    as: ending
  - if: ending.error == "ok"
    compare: {actual: target, expected: {model: 1}}
