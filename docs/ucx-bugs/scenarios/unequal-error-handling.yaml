description: A process aborts if only one side handles errors over shared memory.
timeout: 5s
procs:
  peer: {env: {UCX_MM_ERROR_HANDLING: "y"}}
steps:
  - ucx.open: {error_mode: peer}
    proc: peer
    as: server
  - ucx.open: {error_mode: peer}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 8, fill: {seed: 1}}
    proc: peer
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - mem.alloc: {size: 8}
    as: got
  - ucx.get: {conn: out, local: got, remote: region}
  - compare: {actual: got, expected: {seed: 1}}
