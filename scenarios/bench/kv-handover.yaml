name: bench/kv-handover
description: >-
  A whole cache goes from the pools of one process to those of another: packed,
  written by one put, and unpacked. The model is 80 layers of 8 heads of 128,
  with 8k tokens.
labels: [bench]
requires: [ucx-cuda]
matrix:
  split: # the ranks in each process; each target takes a pack and an unpack
    - {name: whole, from: 1, to: 1}
    - {name: 2-to-4, from: 2, to: 4}
vars:
  targets: $(0..split.to - 1)
procs:
  decode: {}
steps:
  - ucx.require:
  - ucx.open:
    as: sender
  - ucx.open:
    proc: decode
    as: receiver
  - ucx.connect: {from: sender, to: receiver}
    as: out

  - each: {p: $(0..split.from - 1)}
    kv.cache:
      <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled}
      shard: {tp: $(split.from), rank: $(p)}
      fill: {model: 1}
    as: sources
  - mem.alloc: {size: "$(split.from * sources[0].bytes)", memory: device}
    as: sent
  - mem.alloc: {size: $(sent.size), memory: device}
    proc: decode
    as: received
  - ucx.register: {manager: receiver, buffer: received}
    as: region
  - each: {d: $(targets)}
    as: shares
    steps:
      - kv.cache: {<<: *model, shard: {tp: $(split.to), rank: $(d)}}
        proc: decode
        as: target
      - kv.route:
          from: $(sources[div(d * split.from, split.to)])
          to: target
        as: route
      - mem.view: {buffer: sent, offset: $(d * route.bytes), size: $(route.bytes)}
        as: sent_part
      - mem.view: {buffer: received, offset: $(d * route.bytes), size: $(route.bytes)}
        as: received_part

  - repeat:
      times: 41
      keep: true # so that a round's time holds no release
      steps:
        - each: {d: $(targets)}
          kv.pack:
            route: shares[d].route
            to: shares[d].sent_part
        - ucx.put: {conn: out, local: sent, remote: region, wait: false}
        - ucx.flush: {conn: out}
        - each: {d: $(targets)}
          kv.unpack:
            route: shares[d].route
            from: shares[d].received_part
    as: rounds
  - each: {d: $(targets)}
    compare:
      actual: shares[d].target
      expected: {model: 1}

  - mem.alloc: {size: $(sent.size), memory: device}
    as: spare
  - each: {round: $(0..20)}
    mem.copy: {from: sent, to: spare}
    as: copies
  - metric:
      lower:
        handover_us: $(rounds.p50_us)
        copy_us: $(median(map(copies, .elapsed_us)))
    as: times
