name: bench/ucx-calls-device
description: A stream of puts, gets or active messages of device memory between two processes, on one GPU.
labels: [bench]
requires: [ucx-cuda]
matrix:
  op: [put, get, am]
  size: [64MiB]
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

  - ucx.bench: {from: out, to: back, op: $(op), test: bandwidth, size: $(size), memory: device}
    as: bandwidth
