description: In unified mode, two processes that have only shared memory cannot connect.
timeout: 5s
env: {UCX_UNIFIED_MODE: "y", UCX_TLS: "sm,self"}
procs:
  peer: {}
steps:
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
