name: nixl/layouts
description: A route between two layouts serves as the pieces of a write, and of a read, between all their pools.
labels: [nixl]
matrix:
  from: &layouts
    - {name: vllm, layout: [layer, block, token, head, plane], separate: [], block: 16}
    - {name: vllm-hnd, layout: [layer, block, head, token, plane], separate: [], block: 32}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer], block: 1}
    - {name: tensorrt-llm, layout: [block, layer, plane, head, token], separate: [], block: 24}
  to: *layouts
procs:
  decode: {}
steps:
  - kv.cache:
      <<: &model {seq_lens: [40, 9], layers: 2, heads: 4, head_size: 32, blocks: shuffled}
      layout: $(from.layout)
      separate: $(from.separate)
      tokens_per_block: $(from.block)
      fill: {model: 1}
    as: source
  - kv.cache:
      <<: *model
      layout: $(to.layout)
      separate: $(to.separate)
      tokens_per_block: $(to.block)
      shard: {tp: 2, rank: 1}
    proc: decode
    as: target
  - kv.route: {from: source, to: target, whole_blocks: true}
    as: route

  - {nixl.open: {}, as: prefill}
  - {nixl.open: {}, proc: decode, as: decode}
  - {nixl.register: {agent: prefill, buffer: source.pools}, as: source_region}
  - {nixl.register: {agent: decode, buffer: target.pools}, as: target_region}
  - {nixl.connect: {from: prefill, to: decode}, as: out}
  - nixl.write: {peer: out, local: source_region, remote: target_region, pieces: route}
  - compare: {actual: target, expected: {model: 1}}

  - kv.fill: {cache: target, fill: random}
  - {nixl.connect: {from: decode, to: prefill}, as: back}
  - nixl.read: {peer: back, local: target_region, remote: source_region, pieces: route}
  - compare: {actual: target, expected: {model: 1}}
