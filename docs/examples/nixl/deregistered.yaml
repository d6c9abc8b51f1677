name: nixl/deregistered
description: >-
  Deregistering protects nothing: a write with the old metadata succeeds, and lands.
  It needs --trust.
requires: [nixl]
env: {UCX_TLS: ^sm} # NIXL refuses a bare tcp on a machine with a GPU
procs:
  peer: {}
steps:
  - nixl.open:
    as: here
  - mem.alloc: {size: 8MiB}
    as: sent
  - nixl.register: {agent: here, buffer: sent}
    as: local
  - nixl.open:
    proc: peer
    as: there
  - mem.alloc: {size: 8MiB, fill: zero}
    proc: peer
    as: got
  - nixl.register: {agent: there, buffer: got}
    as: remote
  - nixl.connect: {from: here, to: there}
    as: out

  - nixl.deregister: {region: remote, force: true}
  - nixl.write: {peer: out, local: local, remote: remote}
  - compare: {actual: got, expected: sent}
