name: kv/page-scales
description: >-
  vLLM's NVFP4 cache puts a page's scales after its data.
  That is two caches over one buffer, each with the other's bytes as its padding.
vars:
  # A page has 16 tokens × 4 heads × 2 planes.
  data_bytes: $(128 * 64)
  scale_bytes: $(128 * 8)
  pages: 12
steps:
  - each: {fills: [[{model: 1}, {model: 2}], [random, random]]}
    as: sides
    steps:
      - mem.alloc: {size: $(2 * pages * (data_bytes + scale_bytes)), memory: device}
        as: pool
      - mem.view: {buffer: pool, offset: $(data_bytes)}
        as: from_scales
      - kv.cache:
          <<: &model
            seq_lens: [100, 37]
            layers: 2
            heads: 4
            dtype: uint8
            tokens_per_block: 16
            layout: [layer, block, head, token, plane]
          head_size: 64
          pool_blocks: $(pages)
          blocks: shuffled
          padding: {block: $(scale_bytes)}
          over: pool
          fill: $(fills[0])
        as: data
      - kv.cache:
          <<: *model
          head_size: 8
          blocks: data
          padding: {block: $(data_bytes)}
          over: from_scales
          fill: $(fills[1])
        as: scales

  - kv.route: {from: "sides[0].scales", to: "sides[1].scales"}
    as: scales
  - kv.route: {from: "sides[0].data", to: "sides[1].data"}
    as: data
  - kv.copy: {route: scales}
  - kv.copy: {route: data}
  - compare: {actual: "sides[1].scales", expected: {model: 2}}
  - compare: {actual: "sides[1].data", expected: {model: 1}}
