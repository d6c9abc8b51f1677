name: ucx/past-4gib
description: A message whose length does not fit in 32 bits arrives whole.
labels: [large]
matrix:
  memory: [host, device]
vars:
  size: $(4 * GiB + 4099)
timeout: 2m
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link

  - mem.alloc: {size: $(size), memory: $(memory)}
    as: sent
  - mem.alloc: {size: $(size), memory: $(memory)}
    as: got
  - ucx.send: {conn: link.out, tag: 1, buffer: sent}
  - ucx.recv: {conn: link.back, tag: 1, buffer: got}
    expect: {length: $(size)}
  - compare: {actual: got, expected: sent}
