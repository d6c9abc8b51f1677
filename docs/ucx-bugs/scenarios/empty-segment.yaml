description: >-
  A segment size of 0 is accepted, and aborts the peer that reads it from the address.
timeout: 5s
env: {UCX_ADDRESS_VERSION: "v2"}
procs:
  main: {env: {UCX_MM_SEG_SIZE: "0"}}
  peer: {}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
