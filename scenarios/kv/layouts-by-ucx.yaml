name: kv/layouts-by-ucx
description: A route between two layouts serves as the pieces of a put, and of a get, between all their pools.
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
  - ucx.require:
  - kv.cache:
      <<: &model {seq_lens: [40, 9], layers: 2, heads: 4, head_size: 32, blocks: shuffled, memory: pinned}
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

  - {ucx.open: {}, as: prefill}
  - {ucx.open: {}, proc: decode, as: decode}
  - {ucx.register: {manager: decode, buffer: target.pools}, as: target_region}
  - {ucx.connect: {from: prefill, to: decode}, as: out}
  - ucx.put: {conn: out, local: source.pools, remote: target_region, pieces: route}
  - ucx.flush: {conn: out}
  - compare: {actual: target, expected: {model: 1}}

  - kv.fill: {cache: target, fill: random}
  - {ucx.register: {manager: prefill, buffer: source.pools}, as: source_region}
  - {ucx.connect: {from: decode, to: prefill}, as: back}
  - ucx.get: {conn: back, local: target.pools, remote: source_region, pieces: route}
  - compare: {actual: target, expected: {model: 1}}
