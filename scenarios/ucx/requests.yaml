name: ucx/requests
description: >-
  A posted receive keeps its buffer busy until a message or a cancel ends it.
  A request gives the same answer again, even after its manager has closed.
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link
  - mem.alloc: {size: 64}
    as: inbox

  - ucx.recv: {conn: link.back, tag: 1, buffer: inbox, wait: false}
    as: unwanted
  - ucx.recv: {conn: link.back, tag: 1, wait: false}
    as: wanted
  - ucx.test: {request: wanted}
    expect: {done: false}
  - mem.free: {buffer: inbox}
    error: busy

  - ucx.cancel: {request: unwanted}
  - ucx.wait: {request: unwanted}
    error: canceled
  - mem.free: {buffer: inbox}

  - ucx.send: {conn: link.out, tag: 1, value: 42, wait: true}
  - ucx.wait: {request: wanted}
    expect: {value: 42, length: 8, tag: 1}
  - ucx.test: {request: wanted}
    expect: {done: true}

  - ucx.close: {manager: server}
  - ucx.wait: {request: wanted}
    expect: {value: 42}
