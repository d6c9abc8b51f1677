name: nixl/disconnect
description: >-
  An agent forgets a peer, as a serving stack does when a rank leaves, and connects to it again.
  The connection in the other direction stays.
labels: [nixl]
vars: {size: 8MiB, memory: host, interface: lo}
# Only TCP makes a write wait for a stopped peer, so this keeps off RDMA. NIXL refuses a bare tcp beside a GPU.
env: {UCX_TLS: ^sm, UCX_NET_DEVICES: $(interface)}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - nixl.connect: {from: there, to: here}
    as: back

  - proc.kill: {name: peer, signal: stop}
  - nixl.write: {peer: out, local: local, remote: remote, wait: false}
    as: writing
  - nixl.disconnect: {peer: out}
    error: busy
  - proc.kill: {name: peer, signal: cont}
  - nixl.wait: {request: writing}
  - compare: {actual: got, expected: sent}

  - nixl.disconnect: {peer: out}
  - nixl.notify: {peer: out, text: too late}
    error: stale
  - nixl.notify: {peer: back, text: still here}
  - nixl.notified: {agent: here}
    expect: {text: still here}

  - nixl.connect: {from: here, to: there}
    as: again
  - mem.fill: {buffer: sent, fill: {seed: 2}}
  - nixl.write: {peer: again, local: local, remote: remote}
  - compare: {actual: got, expected: {seed: 2}}
