name: nixl/beside-ucx
description: NIXL's own UCX and the runner's work on one buffer in one process, whichever loads first.
labels: [nixl]
matrix:
  first: [nixl, ucx]
  memory: [host, device]
vars: {size: 4MiB}
isolate: true
procs:
  peer: {}
steps:
  - if: first == "ucx"
    steps:
      - ucx.open:
      - ucx.open:
        proc: peer
  - include: {file: _link.yaml}
    proc: peer
  - ucx.open:
    as: client
  - ucx.open:
    proc: peer
    as: server
  - ucx.connect: {from: server, to: client}
    as: back

  - mem.alloc: {size: $(size), memory: $(memory), fill: zero}
    as: echo
  - nixl.write: {peer: out, local: local, remote: remote}
  - ucx.send: {conn: back, tag: 1, buffer: got}
  - ucx.accept: {manager: client, tag: 1, buffer: echo}
  - compare: {actual: echo, expected: sent}
