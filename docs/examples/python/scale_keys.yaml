# runner run --trust scale_keys.yaml
name: python/triton
description: A Triton kernel works in place on a paged cache, and must agree with torch.
matrix:
  length: [1, 64, 100]
vars: {bug: 0}
env:
  # Without a GPU, Triton's interpreter runs the kernel.
  TRITON_INTERPRET: '$(host.device == "cuda" ? 0 : 1)'
timeout: 2min
steps:
  - py.require: {modules: [torch, triton]}
  - kv.cache:
      seq_lens: [$(length)]
      layers: 2
      heads: 4
      head_size: 64
      tokens_per_block: 16
      blocks: shuffled
      layout: [layer, block, token, head, plane]
      fill: {normal: [0, 1]}
    as: cache
  - mem.alloc: {shape: [$(length)], dtype: fp32, memory: device, fill: {uniform: [2, 3]}}
    as: scales

  - {py.load: {file: scale_keys.py, arrays: torch}, as: code}
  - py.call: {object: code, function: reference, args: [in: cache.pool, in: cache.table, in: scales]}
    as: want
  - py.call: {object: code, function: scale_keys, args: [cache.pool, in: cache.table, in: scales, $(bug)]}
  - compare: {actual: cache.pool, expected: want}

  - if: host.device == "cuda"
    py.bench: {object: code, function: scale_keys, args: [cache.pool, in: cache.table, in: scales]}
    as: speed
