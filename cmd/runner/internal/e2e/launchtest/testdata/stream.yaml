description: Sends to another process for longer than any test waits.
timeout: 5s
procs:
  peer: {}
steps:
  - ucx.open:
    proc: peer
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back
  - mem.alloc: {size: 1MiB}
    as: sent
  - mem.alloc: {size: 1MiB}
    proc: peer
    as: got
  - repeat:
      for: 10m
      steps:
        - ucx.send: {conn: out, tag: 1, buffer: sent}
        - ucx.recv: {conn: back, tag: 1, buffer: got}
        - sleep: 10ms
