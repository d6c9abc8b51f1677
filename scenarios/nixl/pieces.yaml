name: nixl/pieces
description: Pieces move the bytes that they name and no others. If one does not fit, none moves.
labels: [nixl]
matrix:
  memory: [host, device]
vars: {size: 8}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - mem.fill: {buffer: sent, fill: {ramp: 1}}

  - nixl.write:
      peer: out
      local: local
      remote: remote
      pieces: [{local: 0, remote: 0, size: 4}, {local: 4, remote: 5, size: 4}]
    error: invalid
  - compare: {actual: got, expected: zero}

  - nixl.write:
      peer: out
      local: local
      remote: remote
      pieces: [{local: 0, remote: 6, size: 2}, {local: 8, remote: 8, size: 0}, {local: 7, remote: 1, size: 1}]
  - compare: {actual: got, expected: {values: [0, 8, 0, 0, 0, 0, 1, 2]}}

  - nixl.read: {peer: out, local: local, remote: remote, pieces: {count: 2, size: 2, local_stride: 3, remote_stride: 6}}
  - compare: {actual: sent, expected: {values: [0, 8, 3, 1, 2, 6, 7, 8]}}
