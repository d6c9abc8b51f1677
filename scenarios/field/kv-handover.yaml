name: field/kv-handover
description: >-
  Symptom: a cache that one process fills and another compacts comes out
  scrambled, because the pools travelled without their block table. Right: with
  the table, both processes end with the same tokens.
procs:
  decode: {}
steps:
  - ucx.require:
  - ucx.open:
    as: sender
  - ucx.open:
    proc: decode
    as: receiver
  - ucx.connect: {from: sender, to: receiver}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: receiver, tag: 19}
    as: back

  - kv.cache: {seq_lens: [900, 500], heads: 4, head_size: 128, secondary: 0.25, blocks: shuffled}
    as: here
  - kv.cache: {seq_lens: [900, 500], heads: 4, head_size: 128, secondary: 0.25}
    proc: decode
    as: there

  - ucx.send: {conn: out, tag: 1, buffer: here.pool}
  - ucx.send: {conn: out, tag: 2, buffer: here.secondary_pool}
  - ucx.recv: {conn: back, tag: 1, buffer: there.pool}
  - ucx.recv: {conn: back, tag: 2, buffer: there.secondary_pool}
  - compare: {actual: there, expected: here}
    name: the pools alone are not the cache
    error: mismatch

  - ucx.send: {conn: out, tag: 3, buffer: here.table}
  - ucx.recv: {conn: back, tag: 3, buffer: there.table}
  - ucx.wait: {conn: out}
  - compare: {actual: there, expected: here}

  # One seed draws the same tokens in both processes.
  - kv.select: {cache: here, keep: 256, pattern: runs, seed: 5}
    as: kept_here
  - kv.select: {cache: there, keep: 256, pattern: runs, seed: 5}
    as: kept_there
  - kv.reference: {cache: here, selection: kept_here}
    as: want
  - kv.compact: {cache: there, selection: kept_there}
  - compare: {actual: there, expected: want}

  - kv.compact: {cache: here, selection: kept_here, kernel: serial}
  - compare: {actual: there, expected: here}
