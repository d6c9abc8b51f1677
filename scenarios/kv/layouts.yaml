name: kv/layouts
description: A cache goes from each serving stack's layout to each other, split in two, by one kernel and by a packed buffer.
matrix:
  from: &layouts
    - {name: vllm, layout: [layer, block, token, head, plane], separate: [], block: 16}
    - {name: vllm-hnd, layout: [layer, block, head, token, plane], separate: [], block: 32}
    - {name: vllm-lhbnc, layout: [layer, head, block, token, plane], separate: [], block: 16}
    - {name: vllm-blhnc, layout: [block, layer, head, token, plane], separate: [], block: 16}
    - {name: vllm-blnhc, layout: [block, layer, token, head, plane], separate: [], block: 16}
    - {name: vllm-bhlnc, layout: [block, head, layer, token, plane], separate: [], block: 16}
    - {name: vllm-flash-attention, layout: [layer, plane, block, token, head], separate: [layer], block: 16}
    - {name: flashinfer, layout: [layer, block, plane, token, head], separate: [layer], block: 16}
    - {name: flashinfer-hnd, layout: [layer, block, plane, head, token], separate: [layer], block: 16}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer], block: 1}
    - {name: sglang-hnd, layout: [plane, layer, block, head, token], separate: [plane, layer], block: 16}
    - {name: sglang-hicache, layout: [plane, block, layer, token, head], separate: [], block: 64}
    - {name: tensorrt-llm, layout: [block, layer, plane, head, token], separate: [], block: 24}
    - {name: lmcache, layout: [block, plane, layer, token, head], separate: [], block: 256}
  to: *layouts
steps:
  - kv.cache:
      <<: &model {seq_lens: [300, 30], layers: 3, heads: 4, head_size: 32, blocks: shuffled, reserved_blocks: 1}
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

  - kv.route: {from: source, to: target, whole_blocks: true}
    as: blocks
  - kv.copy: {route: blocks}
  - compare: {actual: target, expected: {model: 1}}

  - kv.fill: {cache: target, fill: random}
  - kv.route: {from: source, to: target}
    as: tokens
  - mem.alloc: {size: $(tokens.bytes), memory: device}
    as: packed
  - kv.pack: {route: tokens, to: packed}
  - kv.unpack: {route: tokens, from: packed}
  - compare: {actual: target, expected: {model: 1}, tail: unchanged}
