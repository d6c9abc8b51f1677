name: bench/kv-steps
description: The steps that move a cache's rows, by the wall clock, beside their kernels. The table does not change.
labels: [bench]
requires: [cuda]
matrix:
  stack:
    - {name: none}
    - {name: sglang, layout: [plane, layer, block, token, head], separate: [plane, layer]}
  tokens: [16, 8192]
steps:
  - if: stack.name == "none"
    kv.cache: &model
      {seq_lens: [$(tokens)], layers: 32, heads: 8, head_size: 128, blocks: shuffled, tokens_per_block: 16}
    as: source
  - {if: stack.name == "none", kv.cache: *model, as: target}
  - if: stack.name != "none"
    kv.cache: &laid_out {<<: *model, layout: $(stack.layout), separate: $(stack.separate), tokens_per_block: 1}
    as: source
  - {if: stack.name != "none", kv.cache: *laid_out, as: target}
  - {kv.route: {from: source, to: target}, as: route}
  - {mem.alloc: {size: $(route.bytes), memory: device}, as: packed}
  - {kv.select: {cache: source, keep: '$(div(tokens, 4))'}, as: kept}

  - {kv.bench: {cache: source, selection: kept}, as: compact}
  - {kv.bench_pack: {route: route, buffer: packed, test: pack}, as: pack}
  - {kv.bench_pack: {route: route, buffer: packed, test: unpack}, as: unpack}
  - {kv.bench_pack: {route: route, test: copy}, as: copy}

  - {repeat: {times: 41, steps: [kv.compact: {cache: source, selection: kept}]}, as: compacts}
  - {repeat: {times: 41, steps: [kv.pack: {route: route, to: packed}]}, as: packs}
  - {repeat: {times: 41, steps: [kv.unpack: {route: route, from: packed}]}, as: unpacks}
  - {repeat: {times: 41, steps: [kv.copy: {route: route}]}, as: copies}
  - metric:
      lower: {compact: $(compacts.p50_us), pack: $(packs.p50_us), unpack: $(unpacks.p50_us), copy: $(copies.p50_us)}
    as: steps
