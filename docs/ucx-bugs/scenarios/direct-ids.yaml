description: With pointers as ids, a process answers a rendezvous through an endpoint that it has freed.
timeout: 5s
env: {UCX_PROTO_INDIRECT_ID: "off", UCX_RNDV_THRESH: 16k}
procs:
  peer: {}
steps:
  - {ucx.open: {error_mode: peer}, proc: peer, as: server}
  - {ucx.open: {error_mode: peer}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - ucx.send: {conn: out, tag: 1, value: 1}
  - {ucx.accept: {manager: server, tag: 1}, as: back}
  - {mem.alloc: {size: 1MiB}, as: sent}
  - {mem.alloc: {size: 1MiB}, proc: peer, as: got}
  - ucx.am_send: {conn: out, id: 1, buffer: sent}
  - sleep: 50ms
  - ucx.close: {conn: back, mode: force}
  - ucx.close: {conn: out, mode: force}
  - sleep: 50ms
  - ucx.am_recv: {manager: server, id: 1, buffer: got}
    error: [ok, peer_lost, canceled]
