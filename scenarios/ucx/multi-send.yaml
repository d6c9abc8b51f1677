name: ucx/multi-send
description: >-
  One manager connects to two. Both answer on one tag, and it receives in the
  opposite order, each answer on its own connection.
matrix:
  memory: [host, device]
steps:
  - ucx.require:
  - ucx.open:
    as: hub
  - ucx.open:
    as: left
  - ucx.open:
    as: right
  - include: {file: _link.yaml, with: {client: hub, server: left}}
    as: to_left
  - include: {file: _link.yaml, with: {client: hub, server: right}}
    as: to_right

  - mem.alloc: {size: 1KiB, memory: $(memory)}
    as: from_left
  - mem.alloc: {size: 1KiB, memory: $(memory)}
    as: from_right
  - ucx.send: {conn: to_left.back, tag: 0x74, buffer: from_left}
  - ucx.probe: {conn: to_left.out, tag: 0x74, wait: true} # so it is here first
  - ucx.send: {conn: to_right.back, tag: 0x74, buffer: from_right}

  - mem.alloc: {size: 1KiB, memory: $(memory)}
    as: got
  - ucx.recv: {conn: to_right.out, tag: 0x74, buffer: got}
  - compare: {actual: got, expected: from_right}
  - ucx.recv: {conn: to_left.out, tag: 0x74, buffer: got}
  - compare: {actual: got, expected: from_left}
