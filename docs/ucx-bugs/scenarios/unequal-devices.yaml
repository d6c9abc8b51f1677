description: A listener that keeps to one device rejects a client that does not.
timeout: 5s
procs:
  peer: {env: {UCX_CM_USE_ALL_DEVICES: "n"}}
steps:
  - ucx.open: {bootstrap: listener}
    proc: peer
    as: server
  - ucx.open: {bootstrap: listener}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
