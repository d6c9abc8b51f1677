name: nixl/notifications
description: Notifications come once each and in order, and that of a write comes after its bytes.
labels: [nixl]
matrix:
  memory: [host, device]
vars: {size: 8MiB}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - each: {i: [1, 2, 3]}
    nixl.notify: {peer: out, text: number $(i)}
  - each: {i: [1, 2, 3]}
    nixl.notified: {agent: there}
    expect: {text: number $(i)}

  - nixl.write: {peer: out, local: local, remote: remote, notify: arrived, wait: false}
    as: writing
  - nixl.notified: {agent: there}
    expect: {text: arrived}
  - compare: {actual: got, expected: sent}
  - nixl.wait: {request: writing}

  - nixl.notified: {agent: there}
    timeout: 100ms
    error: timeout
