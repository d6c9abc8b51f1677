name: kv/offload
description: A cache goes to blocks in pinned memory, one sequence at a time, and comes back into other blocks of the GPU.
matrix:
  staging: [device, pinned]
steps:
  - kv.cache:
      <<: &model {seq_lens: [900, 77], layers: 3, heads: 4, head_size: 128, blocks: shuffled}
      fill: {model: 1}
    as: hot
  - kv.cache: {<<: *model, tokens_per_block: 256, secondary: 1, secondary_memory: pinned}
    as: cold
  - kv.cache: *model
    as: back
  - assert: cold.secondary_pool.memory == "pinned" && cold.pool.size == 0

  - repeat:
      times: 2
      index: seq
      steps:
        - kv.route: {from: hot, to: cold, seqs: [$(seq)]}
          as: out
        - mem.alloc: {size: $(out.bytes), memory: $(staging)}
          as: packed
        - kv.pack: {route: out, to: packed}
        - kv.unpack: {route: out, from: packed}
  - compare: {actual: cold, expected: {model: 1}, tail: unchanged}

  - kv.route: {from: cold, to: back}
    as: home
  - mem.alloc: {size: $(home.bytes), memory: $(staging)}
    as: fetched
  - kv.pack: {route: home, to: fetched}
  - kv.unpack: {route: home, from: fetched}
  - compare: {actual: back, expected: {model: 1}, tail: unchanged}
