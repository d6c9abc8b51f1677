name: nixl/test
description: nixl.test says whether a request has ended. It does not wait, and leaves a failure for nixl.wait.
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
  - nixl.test: {request: writing}
    expect: {done: false}
  - proc.kill: {name: peer, signal: cont}
  - repeat:
      until: polled.done
      steps:
        - nixl.test: {request: writing}
          as: polled
  - compare: {actual: got, expected: sent}

  - proc.kill: {name: peer, signal: stop}
  - nixl.write: {peer: out, local: local, remote: remote, wait: false}
    as: doomed
  - proc.kill: {name: peer}
  - repeat:
      until: polled.done
      steps:
        - nixl.test: {request: doomed}
          as: polled
  - nixl.wait: {request: doomed}
    error: peer_lost
