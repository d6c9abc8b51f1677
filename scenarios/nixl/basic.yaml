name: nixl/basic
description: One process writes into another's memory, tells it so, and reads the bytes back.
labels: [nixl]
matrix:
  memory: [host, pinned, device]
  size: [1, 4KiB, 4MiB]
procs:
  peer: {}
steps:
  - nixl.open:
    as: here
  - mem.alloc: {size: $(size), memory: $(memory), fill: {ramp: 1}}
    as: mine
  - nixl.register: {agent: here, buffer: mine}
    as: local

  - nixl.open:
    proc: peer
    as: there
  - mem.alloc: {size: $(size), memory: $(memory), fill: {byte: 255}}
    proc: peer
    as: theirs
  - nixl.register: {agent: there, buffer: theirs}
    as: remote

  - nixl.connect: {from: here, to: there} # after the peer has registered
    as: out
  - nixl.write: {peer: out, local: local, remote: remote, notify: written}
  - nixl.notified: {agent: there}
    expect: {text: written}
  - compare: {actual: theirs, expected: {ramp: 1}}

  - mem.fill: {buffer: theirs, fill: {ramp: 2}}
  - nixl.read: {peer: out, local: local, remote: remote}
  - compare: {actual: mine, expected: {ramp: 2}}
