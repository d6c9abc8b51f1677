description: >-
  A socket option that the kernel refuses aborts a client that connects to a listener, in place of an
  error.
timeout: 5s
env: {UCX_TCP_SYN_CNT: "4096"}
procs:
  peer: {}
steps:
  - ucx.open: {bootstrap: listener}
    proc: peer
    as: server
  - ucx.open: {bootstrap: listener}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.progress: {manager: client}
  - ucx.info: {conn: out}
    expect: {failed: false}
