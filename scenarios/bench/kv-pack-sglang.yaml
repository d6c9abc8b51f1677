name: bench/kv-pack-sglang
description: bench/kv-pack on SGLang's layout, with pages of one token and of 64.
labels: [bench]
requires: [cuda]
matrix:
  page: [1, 64]
steps:
  - kv.cache:
      <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled,
                  layout: [plane, layer, block, token, head], separate: [plane, layer], tokens_per_block: $(page)}
      shard: {tp: 2, rank: 0}
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, shard: {tp: 4, rank: 1}}
    as: target
  - kv.route: {from: source, to: target}
    as: route
  - mem.alloc: {size: $(route.bytes), memory: device}
    as: packed
  - kv.bench_pack: {route: route, buffer: packed, test: pack}
    as: pack
  - kv.bench_pack: {route: route, buffer: packed, test: unpack}
    as: unpack
  - compare: {actual: target, expected: {model: 1}}
