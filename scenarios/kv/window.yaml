name: kv/window
description: A layer with a sliding window holds only its last blocks, and only those are sent.
matrix:
  decode_block: [16, 48]
steps:
  - kv.cache:
      <<: &model
        seq_lens: [500, 40]
        window: 128
        layers: 2
        heads: 4
        head_size: 64
        layout: [layer, block, head, token, plane]
        blocks: shuffled
        reserved_blocks: 1
      tokens_per_block: 16
      fill: {model: 1}
    as: source
  - mem.read: {buffer: source.table, count: 24}
    as: table
  - assert: table.values[22] == -1 && table.values[23] > 0
    name: the window starts at token 372, in the block at index 23

  - kv.cache: {<<: *model, tokens_per_block: $(decode_block)}
    as: target
  - kv.route: {from: source, to: target, whole_blocks: true}
    as: route
  - kv.copy: {route: route}
  - compare: {actual: target, expected: {model: 1}}
  - compare: {actual: target, expected: source}
