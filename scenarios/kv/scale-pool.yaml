name: kv/scale-pool
description: >-
  SGLang, FlashInfer and TensorRT-LLM keep the scales of FP4 rows in further pools, under the table of the data.
  A head of 128 values has 64 bytes of data, and a byte of scale for each 16 values.
steps:
  - kv.cache:
      <<: &model
        seq_lens: [100, 37]
        layers: 2
        heads: 4
        dtype: uint8
        tokens_per_block: 16
        layout: [plane, layer, block, token, head]
        separate: [plane, layer]
      head_size: 64
      blocks: shuffled
      reserved_blocks: 1
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, head_size: 8, blocks: source, fill: {model: 2}}
    as: source_scales
  - compare: {actual: source_scales.table, expected: source.table}

  - kv.cache: {<<: *model, head_size: 64, blocks: shuffled, reserved_blocks: 1}
    as: target
  - kv.cache: {<<: *model, head_size: 8, blocks: target}
    as: target_scales

  - kv.route: {from: source_scales, to: target_scales}
    as: scales
  - kv.route: {from: source, to: target}
    as: data
  - kv.copy: {route: scales}
  - kv.copy: {route: data}
  - compare: {actual: target_scales, expected: {model: 2}}
  - compare: {actual: target, expected: {model: 1}}
