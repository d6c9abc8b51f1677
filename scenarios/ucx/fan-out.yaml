name: ucx/fan-out
description: >-
  One prefill rank writes to all its decode ranks at once. Each waits for an
  active message that says its share has arrived, and then checks itself.
matrix:
  n: [4]
vars:
  ranks: $(0..n - 1)
procs:
  decode: {count: $(n)}
steps:
  - ucx.require:
  - ucx.open:
    as: prefill
  - kv.cache:
      <<: &model {seq_lens: [300, 77], layers: 2, heads: 8, head_size: 64, blocks: shuffled}
      fill: {model: 1}
    as: whole
  - each: {d: $(ranks)}
    proc: decode$(d)
    parallel: true
    as: targets
    steps:
      - ucx.open:
        as: manager
      - kv.cache:
          <<: *model
          shard: {tp: $(n), rank: $(d)}
        as: cache
      - ucx.register: {manager: manager, buffer: cache.pool}
        as: region
  - each: {target: $(targets)}
    kv.route: {from: whole, to: target.cache}
    as: routes
  - each: {target: $(targets)}
    ucx.connect: {from: prefill, to: target.manager}
    as: conns

  - each: {d: $(ranks)}
    ucx.put: {conn: "conns[d]", local: whole.pool, remote: "targets[d].region", pieces: "routes[d]", wait: false}
  - each: {d: $(ranks)}
    parallel: true
    steps:
      - ucx.wait: {conn: "conns[d]"}
      - ucx.flush: {conn: "conns[d]"}
      - ucx.am_send: {conn: "conns[d]", id: 1, value: $(d)}
      - ucx.am_recv: {manager: "targets[d].manager", id: 1}
        expect: {value: $(d)}
      - compare: {actual: "targets[d].cache", expected: {model: 1}}
