name: kv/layers
description: All layers of a rank are compacted at once, each by lists of its own.
matrix:
  kernel: [parallel, pipelined, serial]
steps:
  - kv.cache:
      seq_lens: [700, 90]
      layers: 5
      heads: 4
      head_size: 128
      shard: {tp: 2, pp: 2, rank: 1} # layers 0 to 2, heads 2 and 3
      blocks: shuffled
      secondary: 0.25
      secondary_memory: pinned
    as: cache
  - kv.select: {cache: cache, keep: 200}
    as: drawn
  - include: {file: _check.yaml, with: {cache: cache, selection: drawn, kernel: $(kernel)}}

  - kv.cache:
      <<: &small {seq_lens: [6], layers: 2, heads: 1, head_size: 16, planes: 1, tokens_per_block: 4, fill: {model: 1}}
      blocks: # for each layer, each sequence's blocks
        - [[[3, 0]]]
        - [[[1, 2]]]
    as: compacted
  - kv.cache: *small
    as: untouched
  - kv.select:
      cache: compacted
      indices: # for each layer, each sequence's lists
        - [[[1, 4]]]
        - [[[2, 5]]]
    as: listed
  - kv.compact: {cache: compacted, selection: listed, kernel: $(kernel)}
    expect: {bytes: $(2 * 2 * 16 * 2)} # layers × tokens × a row of fp16
  - kv.row: {cache: compacted, layer: 1, seq: 0, head: 0, token: 1, plane: k}
    as: slot
  - kv.row: {cache: untouched, layer: 1, seq: 0, head: 0, token: 5, plane: k}
    as: token
  - compare: {actual: slot, expected: token}
