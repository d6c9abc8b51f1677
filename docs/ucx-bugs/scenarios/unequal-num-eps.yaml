description: >-
  A process that expects many endpoints crashes a peer that does not.
timeout: 5s
env: {UCX_TLS: "sysv,tcp"}
procs:
  main: {env: {UCX_NUM_EPS: "4096"}}
  peer: {}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 8}
    proc: peer
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - mem.alloc: {size: 8, fill: {seed: 1}}
    as: sent
  - ucx.put: {conn: out, local: sent, remote: region}
  - ucx.flush: {conn: out}
  - compare: {actual: there, expected: {seed: 1}}
