name: example/own-connector
description: The adapter vllm drives a connector of our own, from 2 prefill ranks to a decode rank with another layout.
procs:
  prefill: {count: 2}
vars:
  options: {connector: FileConnector, module: file_connector.py}
steps:
  - each: {rank: [0, 1]}
    proc: prefill$(rank)
    kv.cache:
      <<: &model {seq_lens: [77, 20], layers: 2, heads: 4, head_size: 64, reserved_blocks: 1, blocks: shuffled}
      layout: [layer, block, head, token, plane]
      tokens_per_block: 16
      shard: {tp: 2, rank: $(rank)}
      fill: {model: 1}
    as: sources
  - kv.cache: {<<: *model, layout: [block, layer, token, head, plane], tokens_per_block: 32}
    as: target
  - connector.open: {adapter: vllm, options: $(options), role: prefill, caches: sources}
    as: producer
  - connector.open: {adapter: vllm, options: $(options), role: decode, caches: target}
    as: consumer
  - connector.transfer: {from: producer, to: consumer}
  - compare: {actual: target, expected: {model: 1}}
