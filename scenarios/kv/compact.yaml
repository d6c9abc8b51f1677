name: kv/compact
description: Two sequences of four heads, where every head moves another choice of tokens to the front.
matrix:
  kernel: [parallel, pipelined, serial]
steps:
  - kv.cache: {seq_lens: [12, 8], heads: 4, head_size: 128, dtype: fp16, tokens_per_block: 64, max_tokens: 512}
    as: cache
  - kv.select:
      cache: cache
      indices: # for each sequence, a list for each head
        - [[1, 2, 3, 4, 5], [3, 4, 5, 6, 8], [0, 1, 3, 5, 8], [1, 3, 5, 10, 11]]
        - [[1, 4, 7], [0, 2, 3], [1, 2, 7], [1, 3, 7]]
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - compare: {actual: cache, expected: want}
    name: there is work to do
    error: mismatch

  - kv.compact: {cache: cache, selection: kept, kernel: $(kernel)}
    expect:
      bytes: $((5 + 3) * 4 * 2 * 128 * 2) # tokens × heads × planes × a row of fp16
  - compare: {actual: cache, expected: want}
