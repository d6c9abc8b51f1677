name: ucx/rounds
description: One pair of buffers and one tag serve round after round, and each round delivers its own data.
matrix:
  memory: [host, device]
  size: [1KiB, 1MiB]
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

  - repeat:
      times: 10
      steps:
        - mem.fill: {buffer: sent, fill: random}
        - ucx.send: {conn: link.out, tag: 1, buffer: sent}
        - ucx.recv: {conn: link.back, tag: 1, buffer: got}
        - ucx.wait: {conn: link.out}
        - compare: {actual: got, expected: sent}
