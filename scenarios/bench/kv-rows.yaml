name: bench/kv-rows
description: Pack, unpack and copy on rows that are no multiple of 128 bytes, for one of 2 ranks. About 300 MB move.
labels: [bench]
requires: [cuda]
matrix:
  row: [65, 132, 272, 656, 1152]
  stack:
    - {name: vllm, layout: [layer, block, token, head, plane], separate: [], block: 16}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer], block: 1}
    - {name: tensorrt-llm, layout: [block, layer, plane, head, token], separate: [], block: 64}
steps:
  - kv.cache:
      <<: &model
        seq_lens: ['$(div(1200000, row))']
        layers: 32
        heads: 8
        head_size: $(row)
        dtype: uint8
        blocks: shuffled
        layout: $(stack.layout)
        separate: $(stack.separate)
        tokens_per_block: $(stack.block)
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, shard: {tp: 2, rank: 1}}
    as: target
  - kv.route: {from: source, to: target}
    as: route
  - mem.alloc: {size: $(route.bytes), memory: device}
    as: packed
  - kv.bench_pack: {route: route, buffer: packed, test: pack, iterations: 5}
    as: pack
  - kv.bench_pack: {route: route, buffer: packed, test: unpack, iterations: 5}
    as: unpack
  - kv.bench_pack: {route: route, test: copy, iterations: 5}
    as: copy
  - compare: {actual: target, expected: {model: 1}}
