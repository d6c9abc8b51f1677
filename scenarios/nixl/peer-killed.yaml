name: nixl/peer-killed
description: A write to a peer that dies fails, and so do all later calls on that peer.
labels: [nixl]
vars: {size: 8MiB, memory: host, interface: lo}
# Only TCP makes a write wait for a stopped peer, so this keeps off RDMA. NIXL refuses a bare tcp beside a GPU.
env: {UCX_TLS: ^sm, UCX_NET_DEVICES: $(interface)}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - proc.kill: {name: peer, signal: stop}
  - nixl.write: {peer: out, local: local, remote: remote, wait: false}
    as: writing
  - proc.kill: {name: peer}
  - nixl.wait: {request: writing}
    error: peer_lost

  - nixl.read: {peer: out, local: local, remote: remote}
    error: peer_lost
  - nixl.notify: {peer: out, text: anyone}
    error: peer_lost
  - nixl.deregister: {region: local}
