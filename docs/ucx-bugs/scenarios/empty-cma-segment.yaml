description: >-
  A CMA segment size of 0 is accepted, and no transfer by CMA ever ends.
timeout: 5s
env: {UCX_CMA_SEG_SIZE: "0"}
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
  - mem.alloc: {size: 8}
    proc: peer
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - mem.alloc: {size: 8, fill: {seed: 1}}
    as: sent
  - ucx.put: {conn: out, local: sent, remote: region}
  - ucx.flush: {conn: out}
  - compare: {actual: there, expected: {seed: 1}}
