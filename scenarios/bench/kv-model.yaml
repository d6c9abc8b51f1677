name: bench/kv-model
description: The steps that fill a cache of 1 GiB with a model, check it and route it, by the wall clock.
labels: [bench]
requires: [cuda]
matrix:
  stack:
    - {name: none}
    - {name: vllm, layout: [layer, block, token, head, plane], separate: []}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer]}
  block: [1, 16, 64]
steps:
  - if: stack.name == "none"
    kv.cache: &model
      {seq_lens: [8192], layers: 32, heads: 8, head_size: 128, blocks: shuffled, tokens_per_block: $(block)}
    as: source
  - {if: stack.name == "none", kv.cache: *model, as: target}
  - if: stack.name != "none"
    kv.cache: &laid_out {<<: *model, layout: $(stack.layout), separate: $(stack.separate)}
    as: source
  - {if: stack.name != "none", kv.cache: *laid_out, as: target}
  - {repeat: {times: 11, steps: [kv.fill: {cache: source, fill: {model: 1}}]}, as: fill}
  - {repeat: {times: 11, steps: [kv.route: {from: source, to: target}]}, as: route}
  - {kv.route: {from: source, to: target}, as: whole}
  - kv.copy: {route: whole}
  - {repeat: {times: 11, steps: [compare: {actual: target, expected: {model: 1}}]}, as: check}
  - {mem.alloc: {size: $(whole.bytes), memory: device}, as: a}
  - {mem.alloc: {size: $(whole.bytes), memory: device}, as: b}
  - {repeat: {times: 11, steps: [mem.copy: {from: a, to: b}]}, as: copy}
  - metric:
      lower: {fill_us: $(fill.p50_us), compare_us: $(check.p50_us), route_us: $(route.p50_us), copy_us: $(copy.p50_us)}
    as: times
