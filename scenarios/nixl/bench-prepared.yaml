name: nixl/bench-prepared
description: What prepared descriptor lists save, for pieces that lie apart and for adjacent pieces, which NIXL merges.
labels: [nixl, bench]
matrix:
  pieces:
    - {name: apart, stride: 8KiB}
    - {name: adjacent, stride: 4KiB}
  prepared: [false, true]
vars: {size: 8MiB, memory: device}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - nixl.bench:
      peer: out
      local: local
      remote: remote
      test: write
      prepared: $(prepared)
      pieces: {count: 1024, size: 4KiB, local_stride: $(pieces.stride), remote_stride: $(pieces.stride)}
    as: transfer
