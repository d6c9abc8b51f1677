name: kv/two-tables
description: Caches are equal if their tokens are, wherever their tables keep them.
steps:
  - kv.cache: {seq_lens: [6], heads: 1, head_size: 16, planes: 1, tokens_per_block: 2}
    as: linear
  - kv.cache: {seq_lens: [6], heads: 1, head_size: 16, planes: 1, tokens_per_block: 4, blocks: [[[1, 0]]]}
    as: paged
  - compare: {actual: paged, expected: linear}
    error: mismatch

  - repeat:
      times: 6
      index: token
      steps:
        - kv.row: {cache: linear, seq: 0, head: 0, token: $(token), plane: k}
          as: source
        - kv.row: {cache: paged, seq: 0, head: 0, token: $(token), plane: k}
          as: target
        - mem.copy: {from: source, to: target}
  - compare: {actual: paged, expected: linear}

  - kv.select: {cache: linear, indices: [[[1, 2, 5]]]}
    as: kept
  - kv.compact: {cache: linear, selection: kept, kernel: serial}
  - kv.compact: {cache: paged, selection: kept, kernel: parallel}
  - compare: {actual: paged, expected: linear}
