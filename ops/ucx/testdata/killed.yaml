description: A send that finds a dead peer's shared memory gone has lost its peer, and is not short of memory.
matrix:
  tls: [posix, sysv]
  error_mode: [none, peer]
env: {UCX_TLS: $(tls), UCX_MM_ERROR_HANDLING: y, UCX_RNDV_THRESH: inf}
procs:
  peer: {}
steps:
  - {ucx.open: {error_mode: $(error_mode)}, as: client}
  - {ucx.open: {error_mode: $(error_mode)}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 4KiB}, as: payload}
  - proc.kill: {name: peer}
  - ucx.send: {conn: out, tag: 1, buffer: payload, wait: true}
    error: [ok, peer_lost] # ok, if the wire-up has attached the segment
