name: bench/kv-route
description: The time of kv.route between two processes, for 10,000 pieces and for 100,000. The host does the work, so it needs no GPU.
labels: [bench]
procs:
  decode: {}
steps:
  - each: {layers: [10, 100]}
    as: sizes
    steps:
      - kv.cache:
          <<: &model {seq_lens: [32000], layers: $(layers), heads: 8, head_size: 1, blocks: shuffled, fill: none}
          shard: {tp: 2, rank: 0}
        as: source
      - kv.cache: {<<: *model, shard: {tp: 4, rank: 1}}
        proc: decode
        as: target
      - repeat:
          times: 41
          steps:
            - kv.route: {from: source, to: target}
              expect: {pieces: $(1000 * layers)}
        as: rounds
  - metric:
      lower:
        few_us: $(sizes[0].rounds.p50_us)
        many_us: $(sizes[1].rounds.p50_us)
    as: times
