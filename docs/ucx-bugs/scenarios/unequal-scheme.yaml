description: >-
  A client with a rendezvous scheme of its own cannot connect to a listener that has the default.
timeout: 5s
procs:
  main: {env: {UCX_RNDV_SCHEME: "am"}}
  peer: {}
steps:
  - ucx.open: {bootstrap: listener}
    proc: peer
    as: server
  - ucx.open: {bootstrap: listener}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
