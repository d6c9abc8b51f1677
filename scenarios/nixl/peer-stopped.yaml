name: nixl/peer-stopped
description: NIXL has no timeout. A write to a stopped peer stays pending, and ends whole when the peer goes on.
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
  - nixl.wait: {request: writing}
    timeout: 200ms
    error: timeout
  - nixl.deregister: {region: local}
    error: busy

  - proc.kill: {name: peer, signal: cont}
  - nixl.wait: {request: writing}
  - compare: {actual: got, expected: sent}
  - nixl.deregister: {region: local}
