name: kv/lmcache
description: >-
  A vLLM cache is offloaded to LMCache's chunks of 256 tokens in pinned memory. Its blocks
  go to another request, and the chunks are then loaded back.
steps:
  - kv.cache:
      <<: &model {seq_lens: [900, 77], layers: 3, heads: 4, head_size: 128}
      layout: [layer, block, token, head, plane]
      tokens_per_block: 16
      blocks: shuffled
      reserved_blocks: 1
      fill: {model: 1}
    as: gpu
  - kv.cache:
      <<: *model
      layout: [block, plane, layer, token, head]
      separate: [block]
      tokens_per_block: 256
      memory: pinned
    as: chunks

  - kv.route: {from: gpu, to: chunks}
    as: store
  - kv.copy: {route: store}
  - compare: {actual: chunks, expected: {model: 1}, tail: unchanged}

  - kv.fill: {cache: gpu, fill: {model: 2}}
  - kv.route: {from: chunks, to: gpu}
    as: load
  - kv.copy: {route: load}
  - compare: {actual: gpu, expected: {model: 1}, tail: unchanged}
