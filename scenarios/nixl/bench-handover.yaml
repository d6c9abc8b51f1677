name: nixl/bench-handover
description: >-
  The cache of bench/kv-handover goes from pool to pool piece by piece: four
  writes at once, with a descriptor for each block of each layer and plane.
labels: [nixl, bench]
requires: [cuda]
procs:
  decode: {}
steps:
  - nixl.open:
    as: sender
  - nixl.open:
    proc: decode
    as: receiver
  - each: {p: [0, 1]}
    as: sources
    steps:
      - kv.cache:
          <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled}
          shard: {tp: 2, rank: $(p)}
          fill: {model: 1}
        as: cache
      - nixl.register: {agent: sender, buffer: cache.pool}
        as: region
  - each: {d: &ranks [0, 1, 2, 3]}
    as: shares
    steps:
      - let:
          source: $(sources[div(d, 2)])
      - kv.cache: {<<: *model, shard: {tp: 4, rank: $(d)}}
        proc: decode
        as: cache
      - nixl.register: {agent: receiver, buffer: cache.pool}
        as: region
      - kv.route: {from: source.cache, to: cache}
        as: route
  - nixl.connect: {from: sender, to: receiver}
    as: out

  - repeat:
      times: 5
      steps:
        - each: {share: $(shares)}
          nixl.write: {peer: out, local: share.source.region, remote: share.region, pieces: share.route, wait: false}
          as: writes
        - each: {write: $(writes)}
          nixl.wait: {request: write}
    as: rounds
  - each: {share: $(shares)}
    compare: {actual: share.cache, expected: {model: 1}}
  - metric:
      lower:
        handover_us: $(rounds.p50_us)
        pieces: $(sum(map(shares, .route.pieces)))
    as: times
