name: ucx/layer-stream
description: >-
  Each layer goes to the pipeline stage that holds it as soon as it is ready, with a
  notice behind it. A stage's cache is whole after its last layer, and not before.
vars:
  stage_of: [0, 0, 0, 1, 1]
procs:
  decode: {count: 2}
steps:
  - ucx.require:
  - ucx.open:
    as: prefill
  - kv.cache:
      <<: &model {seq_lens: [300, 77], layers: $(len(stage_of)), heads: 2, head_size: 64, blocks: shuffled}
      fill: {model: 1}
    as: whole
  - each: {s: [0, 1]}
    proc: decode$(s)
    as: stages
    steps:
      - ucx.open:
        as: manager
      - kv.cache:
          <<: *model
          shard: {pp: 2, rank: $(s)}
        as: cache
      - ucx.register: {manager: manager, buffer: cache.pool}
        as: region

  - each: {layer: $(0..len(stage_of) - 1)}
    steps:
      - let:
          stage: $(stages[stage_of[layer]])
      - name: the stage still lacks this layer
        compare: {actual: stage.cache, expected: {model: 1}}
        error: mismatch
      - kv.route: {from: whole, to: stage.cache, layers: [$(layer)]}
        as: route
      - ucx.connect: {from: prefill, to: stage.manager}
        as: out
      - ucx.put: {conn: out, local: whole.pool, remote: stage.region, pieces: route}
      - ucx.flush: {conn: out}
      - ucx.am_send: {conn: out, id: 1, value: $(layer)}
      - ucx.am_recv: {manager: stage.manager, id: 1}
        expect: {value: $(layer)}

  - each: {stage: $(stages)}
    compare: {actual: stage.cache, expected: {model: 1}}
