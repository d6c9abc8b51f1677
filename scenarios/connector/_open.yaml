description: >-
  Opens an instance with a shuffled cache on each rank, and gives `caches` and `instance`. Each of `views` lies over a
  cache's pools, and has only the rows of its tokens.
vars:
  role: "prefill"
  # This is the number of the first process, among those that are named after the role.
  first: 0
  tp: 1
  pp: 1
  # The default is the stack's own layout.
  layout: {name: default}
  # This multiplies the stack's own block size.
  scale: 1
  # With this, the block size is not the stack's own.
  tokens_per_block: 0
  layers: 2
  lens: [77, 32, 1]
  heads: 4
  rows: {planes: 2, head_size: 32, dtype: fp16}
  window: 0
  expiry: 0s
  if_refused: skip
steps:
  - connector.describe: {adapter: $(adapter), options: $(options)}
    as: stack
  - let: {block: "$(tokens_per_block > 0 ? tokens_per_block : scale * stack.tokens_per_block)"}
  - each: {rank: $(0..tp*pp-1)}
    proc: $(role)$(first + rank)
    kv.cache:
      <<: &shape
        seq_lens: $(lens)
        layers: $(layers)
        heads: $(heads)
        planes: $(rows.planes)
        head_size: $(rows.head_size)
        dtype: $(rows.dtype)
        # The largest window is the same as none.
        window: "$(window > 0 ? window : 2147483647)"
        shard: {tp: $(tp), pp: $(pp), rank: $(rank)}
        layout: "$(layout.name == 'default' ? stack.layout : layout.axes)"
        separate: "$(layout.name == 'default' ? stack.separate : layout.separate)"
        tokens_per_block: $(block)
        # Half of the blocks are no request's, so that a stray write shows.
        pool_blocks: $(2 * (div(sum(lens), block) + len(lens)) + 3)
      reserved_blocks: 1
      blocks: shuffled
      seed: "$(role == 'prefill' ? 1 : 2)"
      fill: "$(role == 'prefill' ? {model: 1} : 'random')"
    as: caches
  - connector.open:
      adapter: $(adapter)
      options: $(options)
      role: $(role)
      caches: caches
      expiry: $(expiry)
      if_refused: $(if_refused)
    as: instance
  - each: {rank: $(0..tp*pp-1)}
    proc: $(role)$(first + rank)
    kv.cache: {<<: *shape, over: "caches[rank].pools", blocks: "caches[rank]", fill: none}
    as: views
