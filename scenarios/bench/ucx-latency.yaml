name: bench/ucx-latency
description: Half a round trip between two processes, over shared memory and over TCP.
labels: [bench]
matrix:
  tls: [sm, tcp]
  size: [8, 1KiB, 64KiB]
env: {UCX_TLS: $(tls)}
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

  - ucx.bench: {from: out, to: back, test: latency, size: $(size)}
    as: latency
