name: sglang-bugs/window-with-stages
description: A model with a sliding window goes from two pipeline stages to one, over Mooncake.
procs:
  prefill: {count: 2}
steps:
  - each: {rank: [0, 1]}
    proc: prefill$(rank)
    kv.cache:
      <<: &model
        seq_lens: [64]
        window: 32
        layers: 2
        layout: [plane, layer, block, token, head]
        separate: [plane, layer]
        heads: 2
        head_size: 64
        tokens_per_block: 16
        reserved_blocks: 1
      shard: {pp: 2, rank: $(rank)}
      fill: {model: 1}
    as: sources
  - kv.cache: *model
    as: target
  - connector.open: {adapter: sglang, options: {backend: mooncake}, role: prefill, caches: sources}
    as: producer
  - connector.open: {adapter: sglang, options: {backend: mooncake}, role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer}
  - compare: {actual: target, expected: {model: 1}}
