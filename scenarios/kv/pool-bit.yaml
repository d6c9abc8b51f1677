name: kv/pool-bit
description: Bit 31 of a table's entry picks the secondary pool. A fill may spell it unsigned, and it reads back as int32.
steps:
  - kv.cache: {seq_lens: [16], heads: 1, head_size: 8, tokens_per_block: 8, planes: 1, secondary: 0.5}
    as: cache
  - mem.view: {buffer: cache.table, size: 4}
    as: first
  - mem.fill: {buffer: cache.table, fill: {values: [0, 0]}}
  - mem.fill: {buffer: first, fill: {values: [0x80000000]}}
  - kv.row: {cache: cache, seq: 0, head: 0, token: 0, plane: k}
    expect: {address: $(cache.secondary_pool.address)}
  - compare: {actual: cache.table, expected: {values: [0x80000000, 0]}}
  - mem.read: {buffer: cache.table}
    expect: {values: [-2147483648, 0]}
