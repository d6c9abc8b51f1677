name: bench/ucx-device
description: A stream of device memory from one process to another, on one GPU.
labels: [bench]
requires: [ucx-cuda]
matrix:
  size: [1KiB, 1MiB, 64MiB]
procs:
  peer: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: peer
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - ucx.bench: {from: out, to: back, test: bandwidth, size: $(size), memory: device}
    as: bandwidth
