name: sglang-bugs/mamba-with-unequal-splits
description: A model with Mamba 2 layers goes from one rank to two.
vars:
  backend: nixl
  # These are x, B and C of the convolution, which share a buffer, and then the SSM's state.
  parts: [{heads: 4, size: 12}, {heads: 2, size: 24}, {heads: 2, size: 24}, {heads: 4, size: 32}]
procs:
  rank: {count: 3}
steps:
  - each: {shard: [{tp: 1, rank: 0}, {tp: 2, rank: 0}, {tp: 2, rank: 1}]}
    proc: rank$(shard.tp - 1 + shard.rank)
    as: ranks
    steps:
      - kv.cache:
          seq_lens: [40]
          layout: [plane, layer, block, token, head]
          separate: [plane, layer]
          heads: 2
          head_size: 64
          tokens_per_block: 16
          reserved_blocks: 1
          shard: {tp: $(shard.tp), rank: $(shard.rank)}
        as: attention
      - let: {bytes: "$(div(96, shard.tp))"}
      - each: {size: [$(6 * bytes), "$(div(512, shard.tp))"]}
        mem.alloc: {size: $(size), memory: device}
        as: buffers
      - each: {i: [0, 1, 2, 3]}
        as: state
        steps:
          - mem.view: {buffer: "$(buffers[div(i, 3)])", offset: $(i % 3 * bytes)}
            as: start
          - kv.cache:
              seq_lens: [1]
              layout: [layer, block, head, token, plane]
              heads: $(parts[i].heads)
              planes: 1
              head_size: $(parts[i].size)
              tokens_per_block: 1
              pool_blocks: 2
              blocks: [[1]]
              padding: {block: "$(i < 3 ? 2 * bytes : 0)"}
              shard: {tp: $(shard.tp), rank: $(shard.rank)}
              over: start
              fill: "$(shard.tp == 1 ? {model: 1 + i} : 'random')"
            as: part
  - each: {side: [{role: prefill, ranks: [0]}, {role: decode, ranks: [1, 2]}]}
    connector.open:
      adapter: sglang
      options: {backend: $(backend)}
      role: $(side.role)
      caches: $(map(side.ranks, ranks[#].attention))
      states: "$(map(0..3, let i = #; map(side.ranks, ranks[#].state[i].part)))"
    as: instances
  - connector.transfer: {from: "instances[0]", to: "instances[1]"}
  - each: {rank: "$(ranks[1:])", i: [0, 1, 2, 3]}
    compare: {actual: "rank.state[i].part", expected: {model: $(1 + i)}}
