procs: {peer: {}}
steps:
  - include: {file: _pair.yaml}
  - ucx.send: {conn: out, tag: 1, value: 1, wait: true}
  - ucx.recv: {conn: back, tag: 1}
  - proc.kill: {name: peer}
  - ucx.send: {conn: out, tag: 2, value: 2, wait: true}
    error: peer_lost
