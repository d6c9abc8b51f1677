description: >-
  A hint of 0 processes on the node is accepted, and divided by.
timeout: 5s
env: {UCX_NUM_PPN: "0"}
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
