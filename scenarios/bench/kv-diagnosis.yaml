name: bench/kv-diagnosis
description: One of 8 ranks has got another's 16 GiB, so every row is wrong, and compare must find where each belongs.
labels: [bench, large]
requires: [cuda]
timeout: 2m
matrix:
  stack:
    - {name: vllm, layout: [layer, block, token, head, plane], block: 16}
    - {name: sglang, layout: [plane, layer, block, token, head], block: 1}
steps:
  - each: {rank: [0, 1]}
    kv.cache:
      batch: 8
      seq_len: 65536
      layers: 64
      heads: 8
      head_size: 128
      layout: $(stack.layout)
      tokens_per_block: $(stack.block)
      blocks: shuffled
      seed: 1
      shard: {tp: 8, rank: $(rank)}
      fill: '$(rank == 0 ? {"model": 1} : "random")'
    expect: {bytes: 16GiB}
    as: ranks
  - mem.copy: {from: "ranks[0].pool", to: "ranks[1].pool"}
  - compare: {actual: "ranks[0]", expected: {model: 1}}
    as: right
  - compare: {actual: "ranks[1]", expected: {model: 1}}
    error: mismatch
    as: wrong
  - metric:
      lower:
        pass_us: $(right.elapsed_us)
        diagnosis_us: $(wrong.elapsed_us)
    as: times
