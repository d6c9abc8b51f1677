name: kv/handover-packed
description: Each prefill rank packs what a decode rank needs of it, and sends that as one message.
matrix:
  split:
    - {name: 2-to-1, prefill_tp: 2, decode_tp: 1, decode_pp: 1}
    - {name: 1-to-2x2, prefill_tp: 1, decode_tp: 2, decode_pp: 2}
vars:
  senders: $(0..split.prefill_tp - 1)
  receivers: $(0..split.decode_tp * split.decode_pp - 1)
procs:
  prefill: {count: $(len(senders))}
  decode: {count: $(len(receivers))}
steps:
  - ucx.require:
  - each: {p: $(senders)}
    proc: prefill$(p)
    as: sources
    steps:
      - ucx.open:
        as: manager
      - kv.cache:
          <<: &model {seq_lens: [900, 77], layers: 5, heads: 4, head_size: 64, blocks: shuffled}
          shard: {tp: $(split.prefill_tp), rank: $(p)}
          fill: {model: 1}
        as: cache
  - each: {d: $(receivers)}
    proc: decode$(d)
    as: targets
    steps:
      - ucx.open:
        as: manager
      - kv.cache:
          <<: *model
          shard: {tp: $(split.decode_tp), pp: $(split.decode_pp), rank: $(d)}
          tokens_per_block: 32
        as: cache

  - each: {p: $(senders), d: $(receivers)}
    steps:
      - let:
          source: $(sources[p])
          target: $(targets[d])
      - kv.route: {from: source.cache, to: target.cache}
        as: route
      - mem.alloc: {size: $(route.bytes), memory: device}
        proc: prefill$(p)
        as: sent
      - mem.alloc: {size: $(route.bytes), memory: device}
        proc: decode$(d)
        as: received
      - ucx.connect: {from: source.manager, to: target.manager}
        as: out
      - kv.pack: {route: route, to: sent}
      - ucx.send: {conn: out, tag: $(p), buffer: sent}
      - ucx.accept: {manager: target.manager, tag: $(p), buffer: received}
      - kv.unpack: {route: route, from: received}

  - each: {d: $(receivers)}
    compare:
      actual: targets[d].cache
      expected: {model: 1}
