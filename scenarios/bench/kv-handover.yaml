name: bench/kv-handover
description: >-
  A whole cache goes from the pools of 2 ranks in one process to those of 4 in
  another: four packs, one message, four unpacks. The model is 80 layers of 8
  heads of 128, with 8k tokens.
labels: [bench]
requires: [ucx-cuda]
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
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: receiver, tag: 19}
    as: back

  - each: {p: [0, 1]}
    kv.cache:
      <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled}
      shard: {tp: 2, rank: $(p)}
      fill: {model: 1}
    as: sources
  - mem.alloc: {size: "$(2 * sources[0].bytes)", memory: device}
    as: sent
  - mem.alloc: {size: $(sent.size), memory: device}
    proc: decode
    as: received
  - each: {d: &ranks [0, 1, 2, 3]}
    as: shares
    steps:
      - kv.cache: {<<: *model, shard: {tp: 4, rank: $(d)}}
        proc: decode
        as: target
      - kv.route:
          from: $(sources[div(d, 2)])
          to: target
        as: route
      - mem.view: {buffer: sent, offset: $(d * route.bytes), size: $(route.bytes)}
        as: sent_part
      - mem.view: {buffer: received, offset: $(d * route.bytes), size: $(route.bytes)}
        as: received_part

  - repeat:
      times: 41
      steps:
        - each: {d: *ranks}
          kv.pack:
            route: shares[d].route
            to: shares[d].sent_part
        - ucx.send: {conn: out, tag: 1, buffer: sent}
        - ucx.recv: {conn: back, tag: 1, buffer: received}
        - each: {d: *ranks}
          kv.unpack:
            route: shares[d].route
            from: shares[d].received_part
    as: rounds
  - each: {d: *ranks}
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
