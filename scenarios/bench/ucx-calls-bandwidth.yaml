name: bench/ucx-calls-bandwidth
description: A stream of puts, gets or active messages between two processes, over shared memory and over TCP.
labels: [bench]
matrix:
  op: [put, get, am]
  tls: [sm, tcp]
  size: [1MiB]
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

  - ucx.bench: {from: out, to: back, op: $(op), test: bandwidth, size: $(size)}
    as: bandwidth
