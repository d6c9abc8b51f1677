name: ucx/relayout
description: >-
  A cache goes from prefill ranks to decode ranks that are split another way and
  have other blocks: by puts, by gets, or packed and moved by one put for each pair.
matrix:
  by: [put, get, packed]
  split:
    - {name: 2-to-1, prefill: {tp: 2, pp: 1}, decode: {tp: 1, pp: 1}}
    - {name: 1x2-to-2, prefill: {tp: 1, pp: 2}, decode: {tp: 2, pp: 1}}
    # There are two heads, so each is held twice.
    - {name: 1-to-4, prefill: {tp: 1, pp: 1}, decode: {tp: 4, pp: 1}}
vars:
  senders: $(0..split.prefill.tp * split.prefill.pp - 1)
  receivers: $(0..split.decode.tp * split.decode.pp - 1)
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
          <<: &model {seq_lens: [300, 77], layers: 3, heads: 2, head_size: 64, blocks: shuffled}
          shard: {tp: $(split.prefill.tp), pp: $(split.prefill.pp), rank: $(p)}
          fill: {model: 1}
        as: cache
      - ucx.register: {manager: manager, buffer: cache.pool}
        as: region
  - each: {d: $(receivers)}
    proc: decode$(d)
    as: targets
    steps:
      - ucx.open:
        as: manager
      - kv.cache:
          <<: *model
          shard: {tp: $(split.decode.tp), pp: $(split.decode.pp), rank: $(d)}
          tokens_per_block: 32
        as: cache
      - ucx.register: {manager: manager, buffer: cache.pool}
        as: region

  - each: {p: $(senders), d: $(receivers)}
    steps:
      - let:
          source: $(sources[p])
          target: $(targets[d])
      - kv.route: {from: source.cache, to: target.cache}
        as: route
      - if: by == "put"
        steps:
          - ucx.connect: {from: source.manager, to: target.manager}
            as: out
          - ucx.put: {conn: out, local: source.cache.pool, remote: target.region, pieces: route}
          - ucx.flush: {conn: out}
      - if: by == "get"
        steps:
          - ucx.connect: {from: target.manager, to: source.manager}
            as: back
          - ucx.get: {conn: back, local: target.cache.pool, remote: source.region, pieces: route}
      - if: by == "packed"
        steps:
          - mem.alloc: {size: $(route.bytes), memory: device}
            proc: prefill$(p)
            as: packed
          - mem.alloc: {size: $(route.bytes), memory: device}
            proc: decode$(d)
            as: staging
          - ucx.register: {manager: target.manager, buffer: staging}
            as: staged
          - ucx.connect: {from: source.manager, to: target.manager}
            as: out
          - kv.pack: {route: route, to: packed}
          - ucx.put: {conn: out, local: packed, remote: staged}
          - ucx.flush: {conn: out}
          - kv.unpack: {route: route, from: staging}

  - each: {target: $(targets)}
    compare: {actual: target.cache, expected: {model: 1}}
