name: bench/kv-layouts
description: >-
  kv.copy from each serving stack's layout to each other, for one of 2 ranks.
  The model is 32 layers of 8 heads of 128, with 4k tokens, so a row has 256 bytes.
labels: [bench]
requires: [cuda]
matrix:
  from: &layouts
    - {name: vllm, layout: [layer, block, token, head, plane], separate: [], block: 16}
    - {name: vllm-hnd, layout: [layer, block, head, token, plane], separate: [], block: 32}
    - {name: vllm-blhnc, layout: [block, layer, head, token, plane], separate: [], block: 16}
    - {name: vllm-blnhc, layout: [block, layer, token, head, plane], separate: [], block: 16}
    - {name: vllm-bhlnc, layout: [block, head, layer, token, plane], separate: [], block: 16}
    - {name: vllm-flash-attention, layout: [layer, plane, block, token, head], separate: [layer], block: 16}
    - {name: flashinfer, layout: [layer, block, plane, token, head], separate: [layer], block: 16}
    - {name: flashinfer-hnd, layout: [layer, block, plane, head, token], separate: [layer], block: 16}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer], block: 1}
    - {name: sglang-hicache, layout: [plane, block, layer, token, head], separate: [], block: 64}
    - {name: tensorrt-llm, layout: [block, layer, plane, head, token], separate: [], block: 24}
    - {name: lmcache, layout: [block, plane, layer, token, head], separate: [], block: 256}
  to: *layouts
steps:
  - kv.cache:
      <<: &model {seq_lens: [4096], layers: 32, heads: 8, head_size: 128, blocks: shuffled}
      layout: $(from.layout)
      separate: $(from.separate)
      tokens_per_block: $(from.block)
      fill: {model: 1}
    as: source
  - kv.cache:
      <<: *model
      layout: $(to.layout)
      separate: $(to.separate)
      tokens_per_block: $(to.block)
      shard: {tp: 2, rank: 1}
    as: target
  - kv.route: {from: source, to: target}
    as: route
  - kv.bench_pack: {route: route, test: copy, iterations: 7}
    as: copy
  - compare: {actual: target, expected: {model: 1}}
