name: kv/mla
description: >-
  MLA has one latent row for each token, which every rank holds whole.
  In the format fp8_ds_mla the row's scales lie within it.
matrix:
  format:
    - {name: bf16, dtype: bf16, head_size: 576}
    - {name: fp8_ds_mla, dtype: uint8, head_size: 656}
procs:
  decode: {count: 2}
steps:
  - kv.cache:
      <<: &model
        seq_lens: [200, 65]
        layers: 3
        heads: 1
        planes: 1
        head_size: $(format.head_size)
        dtype: $(format.dtype)
        layout: [layer, block, token, head, plane]
        blocks: shuffled
        reserved_blocks: 1
      fill: {model: 1}
    as: source
  - each: {rank: [0, 1]}
    proc: decode$(rank)
    steps:
      - kv.cache: {<<: *model, shard: {tp: 2, rank: $(rank)}}
        as: target
      - kv.route: {from: source, to: target, whole_blocks: true}
        as: route
      - kv.copy: {route: route}
      - compare: {actual: target, expected: {model: 1}}
