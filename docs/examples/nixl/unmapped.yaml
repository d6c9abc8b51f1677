name: nixl/unmapped
description: >-
  A write over TCP to memory that the target has deregistered and freed kills the
  target. It needs --trust.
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
  - mem.free: {buffer: got}
  - nixl.write: {peer: out, local: local, remote: remote}
    error: peer_lost
  - proc.usage:
    proc: peer
    error: crash
