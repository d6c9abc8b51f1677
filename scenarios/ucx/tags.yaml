name: ucx/tags
description: A receive gets the message with its tag, whatever came first. All 32 bits count, and one tag keeps its order.
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link

  - ucx.send: {conn: link.out, tag: 0, value: 10}
  - ucx.send: {conn: link.out, tag: 0x80000000, value: 20}
  - ucx.send: {conn: link.out, tag: 0xffffffff, value: 0x7fffffffffffffff}
  - ucx.send: {conn: link.out, tag: 0, value: 11}

  - ucx.recv: {conn: link.back, tag: 0xffffffff}
    expect: {value: 0x7fffffffffffffff, tag: 0xffffffff}
  - ucx.recv: {conn: link.back, tag: 0x80000000}
    expect: {value: 20}
  - ucx.recv: {conn: link.back, tag: 0}
    expect: {value: 10}
  - ucx.recv: {conn: link.back, tag: 0}
    expect: {value: 11}
