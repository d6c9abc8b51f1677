name: field/ucx-allocators
description: >-
  Symptom: a transfer works from one allocator's memory, and crashes or delivers garbage from
  another's, which UCX mistakes for host memory or cannot share. Right: every kind arrives whole, to its like and to the host.
matrix:
  memory: [host, pinned, device, managed, async, vmm]
  size: [1KiB, 4MiB]
procs:
  peer: {}
steps:
  - ucx.require:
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

  - mem.alloc: {size: $(size), memory: $(memory)}
    as: sent
  - mem.alloc: {size: $(size)}
    proc: peer
    as: on_host
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - ucx.recv: {conn: back, tag: 1, buffer: on_host}
  - compare: {actual: on_host, expected: sent}

  - mem.alloc: {size: $(size), memory: $(memory)}
    proc: peer
    as: alike
  - ucx.send: {conn: out, tag: 2, buffer: sent}
  - ucx.recv: {conn: back, tag: 2, buffer: alike}
  - compare: {actual: alike, expected: sent}
