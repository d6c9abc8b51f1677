name: vllm-bugs/window-with-larger-blocks
description: Decode has larger blocks than prefill, in layers with a sliding window.
procs: {decode: {}}
steps:
  - kv.cache:
      <<: &model
        seq_lens: [136]
        window: 40
        layout: [layer, block, head, token, plane]
        layers: 2
        heads: 2
        head_size: 64
        pool_blocks: 16
        reserved_blocks: 1
      tokens_per_block: 16
      fill: {model: 1}
    as: source
  - kv.cache: {<<: *model, tokens_per_block: 32}
    proc: decode
    as: target
  - connector.open: {adapter: vllm, role: prefill, caches: source}
    as: producer
  - connector.open: {adapter: vllm, role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer}
  - compare: {actual: target, expected: {model: 1}}
