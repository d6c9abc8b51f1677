name: bench/kv-pack
description: What one of 2 ranks packs for one of 4, and that one unpacks. The model is 80 layers of 8 heads of 128, with 8k tokens.
labels: [bench]
requires: [cuda]
matrix:
  memory: [device, pinned]
steps:
  - kv.cache:
      <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled}
      shard: {tp: 2, rank: 0}
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, shard: {tp: 4, rank: 1}}
    as: target
  - kv.route: {from: source, to: target}
    as: route
  - mem.alloc: {size: $(route.bytes), memory: $(memory)}
    as: packed
  - kv.bench_pack: {route: route, buffer: packed, test: pack}
    as: pack
  - kv.bench_pack: {route: route, buffer: packed, test: unpack}
    as: unpack
  - compare: {actual: target, expected: {model: 1}}
