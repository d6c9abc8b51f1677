description: >-
  More eager rails than UCX has lanes fail an assertion.
timeout: 5s
env: {UCX_PROTO_ENABLE: "y", UCX_MAX_EAGER_RAILS: "8"}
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
