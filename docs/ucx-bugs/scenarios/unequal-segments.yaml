description: >-
  A process whose shared-memory segments are smaller than its peer's has its memory overwritten.
timeout: 5s
env: {UCX_TLS: "posix"}
procs:
  main: {env: {UCX_MM_SEG_SIZE: "126"}}
  peer: {}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 256, fill: {seed: 1}}
    proc: peer
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - mem.alloc: {size: 256}
    as: got
  - ucx.get: {conn: out, local: got, remote: region}
  - compare: {actual: got, expected: {seed: 1}}
