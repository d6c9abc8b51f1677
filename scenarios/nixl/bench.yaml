name: nixl/bench
description: What it costs to move the same bytes in more and more pieces.
labels: [nixl, bench]
matrix:
  test: [write, read]
  memory: [host, device]
  count: [1, 256, 4096]
vars:
  size: 32MiB
  piece: $(div(16 * MiB, count))
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - nixl.bench:
      peer: out
      local: local
      remote: remote
      test: $(test)
      pieces: {count: $(count), size: $(piece), local_stride: $(2 * piece), remote_stride: $(2 * piece)}
    as: transfer
