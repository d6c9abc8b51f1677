name: kv/hybrid
description: >-
  A hybrid model keeps attention blocks and Mamba states in the same pages, with a table for each.
  A state is one row, and the attention blocks have as many tokens as make them at least that large.
vars:
  state_bytes: 200000
  # 784 tokens × 2 heads × 2 planes × 32 values of fp16
  page_bytes: 200704
  pages: 8
steps:
  - each:
      side:
        - {attention: [[5, 1], [2]], mamba: [[3], [6]], fills: [{model: 1}, {model: 2}]}
        - {attention: [[4, 7], [3]], mamba: [[1], [2]], fills: [random, random]}
    as: sides
    steps:
      - mem.alloc: {size: $(2 * pages * page_bytes), memory: device}
        as: pool
      - kv.cache:
          <<: &group {layers: 2, layout: [layer, block, head, token, plane], pool_blocks: $(pages), over: pool}
          seq_lens: [900, 100]
          heads: 2
          head_size: 32
          tokens_per_block: 784
          blocks: $(side.attention)
          fill: $(side.fills[0])
        as: attention
      - kv.cache:
          <<: *group
          seq_lens: [1, 1]
          heads: 1
          planes: 1
          dtype: uint8
          head_size: $(state_bytes)
          tokens_per_block: 1
          padding: {block: $(page_bytes - state_bytes)}
          blocks: $(side.mamba)
          fill: $(side.fills[1])
        as: mamba

  - kv.route: {from: "sides[0].attention", to: "sides[1].attention", whole_blocks: true}
    as: attention
  - kv.route: {from: "sides[0].mamba", to: "sides[1].mamba"}
    as: states
  - kv.copy: {route: attention}
  - kv.copy: {route: states}
  - compare: {actual: "sides[1].attention", expected: {model: 1}}
  - compare: {actual: "sides[1].mamba", expected: {model: 2}}
