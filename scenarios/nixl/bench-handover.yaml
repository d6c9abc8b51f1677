name: nixl/bench-handover
description: >-
  The model of bench/kv-handover goes from 2 ranks in one process to 4 ranks in another, one target after
  the other: by kv.copy, or by NIXL from prepared lists, with a descriptor for each block of each layer.
labels: [nixl, bench]
requires: [cuda]
matrix:
  way:
    - {name: copy, sgl: "n"}
    - {name: nixl, sgl: "n"}
    - {name: nixl-sgl, sgl: "y"}
vars:
  # vLLM's LBHNC. No layout that its NixlConnector takes between unequal splits has fewer pieces.
  layout: [layer, block, head, token, plane]
  block: 128 # vLLM's default of 16 gives 8 times as many pieces
# With SGL, NIXL 1.5 may crash if a pending request is released. nixl.bench waits for each of its requests.
env: {NIXL_UCX_SGL_ENABLE: $(way.sgl)}
procs:
  decode: {}
steps:
  - each: {p: [0, 1]}
    kv.cache:
      <<: &model {seq_lens: [8192], layers: 80, heads: 8, head_size: 128, blocks: shuffled,
                  layout: $(layout), tokens_per_block: $(block)}
      shard: {tp: 2, rank: $(p)}
      fill: {model: 1}
    as: sources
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

  - if: way.name == "copy"
    steps:
      - repeat:
          times: 41
          keep: true # so that a round's time holds no release
          steps:
            - each: {share: $(shares)}
              kv.copy: {route: share.route}
        as: rounds
      - metric:
          lower: {handover_us: $(rounds.p50_us)}
        as: copied

  - if: way.name != "copy"
    steps:
      - nixl.open:
        as: sender
      - nixl.open:
        proc: decode
        as: receiver
      - each: {source: $(sources)}
        nixl.register: {agent: sender, buffer: source.pool}
        as: locals
      - each: {share: $(shares)}
        nixl.register: {agent: receiver, buffer: share.target.pool}
        as: remotes
      - nixl.connect: {from: sender, to: receiver}
        as: out
      - each: {d: *ranks}
        nixl.bench:
          peer: out
          local: $(locals[div(d, 2)])
          remote: remotes[d]
          pieces: shares[d].route
          test: write
          prepared: true
          iterations: 21
        as: writes
      - metric:
          lower:
            handover_us: $(sum(map(writes, .p50_us)))
            pieces: $(sum(map(shares, .route.pieces)))
        as: written

  - each: {share: $(shares)}
    compare: {actual: share.target, expected: {model: 1}}
