name: nixl/released
description: >-
  Releasing a pending request does not cancel it. A program that then reuses the
  source sends the new bytes, so its regions stay busy until the agent closes.
labels: [nixl]
vars: {size: 32MiB, memory: host, interface: lo} # the size is more than the sockets hold
env:
  UCX_TLS: ^sm # NIXL refuses a bare tcp on a machine with a GPU
  UCX_NET_DEVICES: $(interface) # over RDMA a write does not wait for a stopped peer
  NIXL_UCX_SGL_ENABLE: "n" # with it on, NIXL 1.5 crashes here: see docs/nixl-bugs.md
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - proc.kill: {name: peer, signal: stop}
  - nixl.write: {peer: out, local: local, remote: remote, wait: false}
    as: writing
  - nixl.release: {request: writing}
  - mem.fill: {buffer: sent, fill: {byte: 7}}
  - proc.kill: {name: peer, signal: cont}

  - nixl.read: {peer: out, local: local, remote: remote, pieces: [{local: 0, remote: 0, size: 1}]}
    name: a later transfer ends after it
  - mem.view: {buffer: got, offset: $(size - 4 * KiB), size: 4KiB}
    as: tail
  - compare: {actual: tail, expected: {byte: 7}}

  - nixl.deregister: {region: local}
    error: busy
  - nixl.deregister: {region: remote}
    error: busy
  - nixl.close: {agent: here}
  - mem.free: {buffer: sent}
  - nixl.deregister: {region: remote}
