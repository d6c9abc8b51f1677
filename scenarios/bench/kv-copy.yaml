name: bench/kv-copy
description: >-
  A whole cache goes by kv.copy from 2 ranks in one process to 4 ranks in another.
  The model is 80 layers of 8 heads of 128, with 8k tokens.
labels: [bench]
requires: [cuda]
matrix:
  stack:
    - {name: vllm, layout: [layer, block, head, token, plane], separate: [], block: 16}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer], block: 1}
procs:
  decode: {}
steps:
  - each: {p: [0, 1]}
    kv.cache:
      <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled,
                  layout: $(stack.layout), separate: $(stack.separate), tokens_per_block: $(stack.block)}
      shard: {tp: 2, rank: $(p)}
      fill: {model: 1}
    as: sources
  - each: {d: [0, 1, 2, 3]}
    as: shares
    steps:
      - kv.cache: {<<: *model, shard: {tp: 4, rank: $(d)}}
        proc: decode
        as: target
      - kv.route:
          from: $(sources[div(d, 2)])
          to: target
        as: route

  - repeat:
      times: 41
      keep: true # so that a round's time holds no release
      steps:
        - each: {share: $(shares)}
          kv.copy: {route: share.route}
    as: rounds
  - each: {share: $(shares)}
    compare: {actual: share.target, expected: {model: 1}}

  - each: {end: [0, 1]}
    mem.alloc: {size: "$(2 * sources[0].bytes)", memory: device}
    as: ends
  - each: {round: $(0..20)}
    mem.copy: {from: "ends[0]", to: "ends[1]"}
    as: copies
  - metric:
      lower:
        handover_us: $(rounds.p50_us)
        copy_us: $(median(map(copies, .elapsed_us)))
    as: times
