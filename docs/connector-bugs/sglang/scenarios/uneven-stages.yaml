name: sglang-bugs/uneven-stages
description: Prefill's pipeline stages have 3 and 2 layers, and decode has all 5.
matrix:
  backend:
    - {name: mooncake, decode_tp: 1}
    - {name: nixl, decode_tp: 2}
procs:
  prefill: {count: 2}
  decode: {count: $(backend.decode_tp)}
steps:
  - each: {rank: [0, 1]}
    proc: prefill$(rank)
    kv.cache:
      <<: &model
        seq_lens: [40]
        layers: 5
        layout: [plane, layer, block, token, head]
        separate: [plane, layer]
        heads: 2
        head_size: 64
        tokens_per_block: 16
        reserved_blocks: 1
      shard: {pp: 2, rank: $(rank)}
      fill: {model: 1}
    as: sources
  - each: {rank: $(0..backend.decode_tp-1)}
    proc: decode$(rank)
    kv.cache: {<<: *model, shard: {tp: $(backend.decode_tp), rank: $(rank)}}
    as: targets
  - connector.open: {adapter: sglang, options: {backend: $(backend.name)}, role: prefill, caches: sources}
    as: producer
  - connector.open: {adapter: sglang, options: {backend: $(backend.name)}, role: decode, caches: targets}
    as: consumer
  - connector.transfer: {from: producer, to: consumer}
  - each: {target: $(targets)}
    compare: {actual: target, expected: {model: 1}}
