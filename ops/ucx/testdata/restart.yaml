description: A frozen peer keeps its connection. One that has died does not, and its successor gets a new one.
matrix:
  bootstrap: [socket, listener]
  error_mode: [none, peer]
env: {UCX_TCP_CM_REUSEADDR: y}
procs:
  peer: {}
steps:
  - {ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}, as: client}
  - {ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}, proc: peer, as: server}
  - ucx.connect: {from: client, to: server}
  - proc.kill: {name: peer, signal: stop}
  - ucx.connect: {from: client, to: "127.0.0.1:$(server.port)"}
    expect: {cached: true}
  - proc.kill: {name: peer}
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode), listen: "127.0.0.1:$(server.port)"}
    proc: peer
    as: successor
  - ucx.connect: {from: client, to: "127.0.0.1:$(server.port)"}
    as: out
    expect: {cached: false}
  - ucx.send: {conn: out, tag: 2, value: 7}
  - ucx.accept: {manager: successor, tag: 2}
    expect: {value: 7}
