description: Making a worker fails an assertion.
timeout: 5s
env: {UCX_MM_FIFO_MAX_POLL: "0"}
procs:
  peer: {}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
