name: sglang-bugs/decode-dies-in-handshake
description: Decode dies after it has introduced itself to a prefill rank, and before that rank has read the message.
env: {UCX_TLS: ^sm}
procs:
  prefill: {count: 2}
  decode: {}
steps:
  - each: {rank: [0, 1]}
    proc: prefill$(rank)
    kv.cache:
      <<: &model
        seq_lens: [40]
        layout: [plane, layer, block, token, head]
        separate: [plane, layer]
        heads: 2
        head_size: 64
        tokens_per_block: 16
        reserved_blocks: 1
      shard: {tp: 2, rank: $(rank)}
    as: sources
  - kv.cache: *model
    proc: decode
    as: target
  - connector.open: {adapter: sglang, role: prefill, caches: sources, expiry: 3s}
    as: producer
  - connector.open: {adapter: sglang, role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer, wait: false}
    as: request
  - proc.kill: {name: prefill1, signal: stop}
  - connector.step: {instance: consumer, times: 5}
  - sleep: 500ms
  - proc.kill: {name: decode}
  - proc.kill: {name: prefill1, signal: cont}
  - connector.wait: {request: request, side: prefill}
