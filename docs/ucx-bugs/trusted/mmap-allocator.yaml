description: >-
  An allocator that cannot give shared memory is accepted for it, and the first worker crashes. It
  needs --trust.
timeout: 5s
env: {UCX_MM_ALLOC: "mmap"}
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
