name: sglang-bugs/ranks-that-do-not-divide
description: Prefill has two ranks and decode three. Nothing refuses the pair, and every request fails.
procs:
  prefill: {count: 2}
  decode: {count: 3}
steps:
  - each: {side: [{role: prefill, tp: 2}, {role: decode, tp: 3}]}
    as: sides
    steps:
      - each: {rank: $(0..side.tp-1)}
        proc: $(side.role)$(rank)
        kv.cache:
          seq_lens: [40]
          layout: [plane, layer, block, token, head]
          separate: [plane, layer]
          heads: 6
          head_size: 64
          tokens_per_block: 16
          reserved_blocks: 1
          shard: {tp: $(side.tp), rank: $(rank)}
        as: caches
      - connector.open: {adapter: sglang, role: $(side.role), caches: caches}
        as: instance
  - connector.transfer: {from: "sides[0].instance", to: "sides[1].instance"}
    error: [ok, unsupported]
