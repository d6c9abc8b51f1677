description: >-
  Opens an instance of a hybrid model, and gives `instance` and `shards`. Each shard has the list `caches`,
  whose item i follows the model 1 + i, and `others`, which fills the pages of full attention that are left.
vars:
  lens: [77, 32]
  pages: 36
  # Every third page is a kind's. Decode takes them in the reverse order.
  tables: >-
    $(map(0..2, let kind = #; map(0..1, let seq = #;
    map(0..4, 1 + kind + 3 * (seq + 2 * (role == "prefill" ? # : 4 - #))))))
  # These are x, B and C of the convolution, with 3 inputs for each channel, and then the SSM's state.
  parts: [{heads: 4, size: 12}, {heads: 2, size: 24}, {heads: 2, size: 24}, {heads: 4, size: 32}]
  part_bytes: $(map(parts, div(.heads, ranks) * .size * 2))
  page_bytes: $(2 * div(4, ranks) * 16 * 32 * 2)
steps:
  - connector.describe: {adapter: $(adapter), options: $(options)}
    as: stack
  - each: {rank: $(0..ranks-1)}
    proc: $(role)$(rank)
    as: shards
    steps:
      # Where each kind has pools of its own, the first cache takes these buffers, and the second makes its own.
      - each: {pool: "$(1..(stack.shared_pages ? 1 : 2 ** len(stack.separate)))"}
        mem.alloc: {size: $(2 * pages * page_bytes), memory: device}
        as: pools
      - kv.cache:
          <<: &attention
            seq_lens: $(lens)
            layers: 2
            heads: 4
            head_size: 32
            tokens_per_block: 16
            pool_blocks: $(pages)
            layout: $(stack.layout)
            separate: $(stack.separate)
            shard: {tp: $(ranks), rank: $(rank)}
          over: pools
          blocks: $(tables[0])
          fill: "$(role == 'prefill' ? {model: 1} : 'random')"
        as: full
      # Page 0 is the stack's own, and no transfer may write to it either.
      - kv.cache:
          <<: *attention
          seq_lens: [80, 80, 16]
          over: pools
          blocks: $(concat(tables[2], [[0]]))
          fill: {model: 9}
        as: others

      - if: beside == "window"
        steps:
          - each: {pool: $(pools)}
            mem.alloc: {size: $(pool.size), memory: device}
            as: own_pools
          - kv.cache:
              <<: *attention
              window: 40
              over: "$(stack.shared_pages ? pools : own_pools)"
              blocks: $(tables[1])
              fill: "$(role == 'prefill' ? {model: 2} : 'random')"
            as: windowed
          - let: {caches: [full, windowed]}
        as: second

      - if: beside == "mamba"
        steps:
          # A shared page has the four parts in a row. Otherwise the convolution has one buffer, and the SSM another.
          - each: {i: [0, 1]}
            mem.alloc: {size: $(2 * pages * page_bytes), memory: device}
            as: own_pools
          - each: {i: [0, 1, 2, 3]}
            as: state
            steps:
              - let:
                  alone: $(i == 3 && !stack.shared_pages)
                  before: "$(sum(take(part_bytes, i)))"
              - let:
                  page: "$(stack.shared_pages ? page_bytes : alone ? part_bytes[3] : sum(take(part_bytes, 3)))"
              - mem.view:
                  buffer: "$(stack.shared_pages ? pools[0] : own_pools[alone ? 1 : 0])"
                  offset: "$(alone ? 0 : before)"
                as: start
              - kv.cache:
                  seq_lens: [1, 1]
                  layers: 2
                  heads: $(parts[i].heads)
                  planes: 1
                  head_size: $(parts[i].size)
                  tokens_per_block: 1
                  pool_blocks: $(pages)
                  layout: [layer, block, head, token, plane]
                  padding: {block: "$(page - part_bytes[i])"}
                  shard: {tp: $(ranks), rank: $(rank)}
                  over: start
                  blocks: $(map(tables[1], take(#, 1)))
                  fill: "$(role == 'prefill' ? {model: 2 + i} : 'random')"
                as: part
          - let: {caches: "$(concat([full], map(state, .part)))"}
        as: second
      - let: {caches: $(second.caches)}

  - let: {lists: "$(map(0..len(shards[0].caches)-1, let i = #; map(shards, .caches[i])))"}
  - connector.open:
      adapter: $(adapter)
      options: $(options)
      role: $(role)
      caches: $(lists[0])
      groups: "$(beside == 'window' ? lists[1:] : [])"
      states: "$(beside == 'mamba' ? lists[1:] : [])"
      if_refused: skip
    as: instance
