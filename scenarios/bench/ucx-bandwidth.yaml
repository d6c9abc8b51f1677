name: bench/ucx-bandwidth
description: A stream of messages from one process to another, over shared memory and over TCP.
labels: [bench]
matrix:
  tls: [sm, tcp]
  size: [64KiB, 1MiB, 16MiB]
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

  - ucx.bench: {from: out, to: back, test: bandwidth, size: $(size)}
    as: bandwidth
