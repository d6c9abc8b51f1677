name: kv/relayout
description: Every rank of one split packs its share for every rank of another, which unpacks it and checks itself against the model.
matrix:
  from:
    - {name: whole, tp: 1, pp: 1, block: 64}
    - {name: tp2, tp: 2, pp: 1, block: 16}
    - {name: tp2-pp3, tp: 2, pp: 3, block: 64}
    - {name: tp8, tp: 8, pp: 1, block: 64} # two ranks hold each head
  to:
    - {name: whole, tp: 1, pp: 1, block: 128}
    - {name: tp4, tp: 4, pp: 1, block: 64}
    - {name: pp2, tp: 1, pp: 2, block: 32}
    - {name: tp8, tp: 8, pp: 1, block: 16}
vars:
  senders: $(0..from.tp * from.pp - 1)
  receivers: $(0..to.tp * to.pp - 1)
steps:
  - each: {p: $(senders)}
    kv.cache:
      <<: &model {seq_lens: [300, 77], layers: 5, heads: 4, head_size: 64, blocks: shuffled, secondary: 0.25}
      shard: {tp: $(from.tp), pp: $(from.pp), rank: $(p)}
      tokens_per_block: $(from.block)
      fill: {model: 1}
    as: sources
  - each: {d: $(receivers)}
    kv.cache:
      <<: *model
      shard: {tp: $(to.tp), pp: $(to.pp), rank: $(d)}
      tokens_per_block: $(to.block)
    as: targets

  - each: {p: $(senders), d: $(receivers)}
    steps:
      - kv.route:
          from: sources[p]
          to: targets[d]
        as: route
      - if: route.bytes > 0
        steps:
          - mem.alloc: {size: $(route.bytes), memory: device}
            as: packed
          - kv.pack: {route: route, to: packed}
          - kv.unpack: {route: route, from: packed}

  - each: {d: $(receivers)}
    compare:
      actual: targets[d]
      expected: {model: 1}
      tail: unchanged
