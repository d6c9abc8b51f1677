name: nixl/relayout
description: >-
  A cache goes from prefill ranks to decode ranks that are split another way: written
  piece by piece, read piece by piece, or packed and written in one piece.
labels: [nixl]
matrix:
  way: [write, read, packed]
  split:
    - {name: 2-to-1, heads: 4, prefill_tp: 2, decode_tp: 1, decode_pp: 1, block: 64}
    - {name: 1-to-2x2, heads: 4, prefill_tp: 1, decode_tp: 2, decode_pp: 2, block: 32}
    - {name: 2-to-4, heads: 2, prefill_tp: 2, decode_tp: 4, decode_pp: 1, block: 128} # two ranks hold each head
vars:
  senders: $(0..split.prefill_tp - 1)
  receivers: $(0..split.decode_tp * split.decode_pp - 1)
procs:
  prefill: {count: $(len(senders))}
  decode: {count: $(len(receivers))}
steps:
  - each: {p: $(senders)}
    proc: prefill$(p)
    parallel: true
    as: sources
    steps:
      - nixl.open:
        as: agent
      - kv.cache:
          <<: &model {seq_lens: [300, 77], layers: 5, heads: $(split.heads), head_size: 64, blocks: shuffled}
          shard: {tp: $(split.prefill_tp), rank: $(p)}
          fill: {model: 1}
        as: cache
      - nixl.register: {agent: agent, buffer: cache.pool}
        as: region
  - each: {d: $(receivers)}
    proc: decode$(d)
    parallel: true
    as: targets
    steps:
      - nixl.open:
        as: agent
      - kv.cache:
          <<: *model
          shard: {tp: $(split.decode_tp), pp: $(split.decode_pp), rank: $(d)}
          tokens_per_block: $(split.block)
        as: cache
      - nixl.register: {agent: agent, buffer: cache.pool}
        as: region

  - each: {p: $(senders), d: $(receivers)}
    steps:
      - let:
          source: $(sources[p])
          target: $(targets[d])
      - kv.route: {from: source.cache, to: target.cache}
        as: route

      - if: way == "write"
        steps:
          - nixl.connect: {from: source.agent, to: target.agent}
            as: peer
          - nixl.write: {peer: peer, local: source.region, remote: target.region, pieces: route}

      - if: way == "read"
        steps:
          - nixl.connect: {from: target.agent, to: source.agent}
            as: peer
          - nixl.read: {peer: peer, local: target.region, remote: source.region, pieces: route}

      - if: way == "packed"
        steps:
          - mem.alloc: {size: $(route.bytes), memory: device}
            proc: prefill$(p)
            as: sent
          - mem.alloc: {size: $(route.bytes), memory: device}
            proc: decode$(d)
            as: received
          - nixl.register: {agent: source.agent, buffer: sent}
            as: local
          - nixl.register: {agent: target.agent, buffer: received}
            as: remote
          - nixl.connect: {from: source.agent, to: target.agent}
            as: peer
          - kv.pack: {route: route, to: sent}
          - nixl.write: {peer: peer, local: local, remote: remote, notify: packed}
          - nixl.notified: {agent: target.agent}
          - kv.unpack: {route: route, from: received}

  - each: {d: $(receivers)}
    compare:
      actual: targets[d].cache
      expected: {model: 1}
