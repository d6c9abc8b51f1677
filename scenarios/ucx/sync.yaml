name: ucx/sync
description: With sync even a small send ends only once a receive has matched it.
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link

  - ucx.send: {conn: link.out, tag: 1, value: 7, sync: true}
    as: synced
  - ucx.send: {conn: link.out, tag: 2, value: 8}
  - ucx.recv: {conn: link.back, tag: 2}
  - ucx.test: {request: synced}
    expect: {done: false}
  - ucx.recv: {conn: link.back, tag: 1}
    expect: {value: 7}
  - ucx.wait: {request: synced}
