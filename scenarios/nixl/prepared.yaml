name: nixl/prepared
description: >-
  Requests from prepared descriptor lists move the bytes that their pieces name and no others,
  although NIXL merges pieces that are adjacent on both sides.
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

  - name: pieces that are adjacent on both sides, on one side, and empty
    nixl.write:
      peer: out
      local: local
      remote: remote
      prepared: true
      notify: written
      pieces:
        - {local: 0, remote: 1, size: 1}
        - {local: 1, remote: 2, size: 1}
        - {local: 2, remote: 4, size: 1}
        - {local: 8, remote: 8, size: 0}
        - {local: 6, remote: 5, size: 2}
  - nixl.notified: {agent: there}
    expect: {text: written}
  - compare: {actual: got, expected: {values: [0, 1, 2, 0, 3, 7, 8, 0]}}

  - name: a transfer of no bytes is only its notification
    nixl.write: {peer: out, local: local, remote: remote, pieces: [], prepared: true, notify: nothing}
  - nixl.notified: {agent: there}
    expect: {text: nothing}

  - each: {length: [3, 0, 5]}
    mem.alloc: {size: $(length), memory: $(memory), fill: {byte: 9}}
    as: parts
  - nixl.register: {agent: here, buffer: parts}
    as: several
  - name: a piece crosses from one buffer into the next
    nixl.read:
      peer: out
      local: several
      remote: remote
      pieces: [{local: 1, remote: 4, size: 3}]
      prepared: true
      wait: false
    as: reading
  - nixl.wait: {request: reading}
  - compare: {actual: "parts[0]", expected: {values: [9, 3, 7]}}
  - compare: {actual: "parts[2]", expected: {values: [8, 9, 9, 9, 9]}}

  - name: no list outlasts its region, so a new region at the same address needs a connect
    nixl.deregister: {region: remote}
  - nixl.register: {agent: there, buffer: got}
    as: again
  - nixl.write: {peer: out, local: local, remote: again, prepared: true}
    error: invalid
  - nixl.connect: {from: here, to: there}
  - nixl.write: {peer: out, local: local, remote: again, prepared: true}
  - compare: {actual: got, expected: sent}
