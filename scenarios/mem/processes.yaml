name: mem/processes
description: Buffers of two processes are compared by digest, which misses not even the last byte.
matrix:
  here: [host, device]
  there: [host, device]
procs:
  peer: {}
vars:
  size: $(5 * MiB + 3)
steps:
  - mem.alloc: {size: $(size), memory: $(here), fill: {seed: 1}}
    as: mine
  - mem.alloc: {size: $(size), memory: $(there), fill: {seed: 1}}
    proc: peer
    as: theirs
  - compare: {actual: mine, expected: theirs}

  - mem.view: {buffer: mine, offset: $(size - 1)}
    as: my_last
  - mem.view: {buffer: theirs, offset: $(size - 1)}
    as: their_last
  - mem.fill: {buffer: my_last, fill: {byte: 8}}
  - mem.fill: {buffer: their_last, fill: {byte: 9}}
  - compare: {actual: mine, expected: theirs}
    error: mismatch
  - compare: {actual: mine, expected: theirs, atol: 1}
