name: raw
description: Raw managers meet each other, and peers that are not there.
matrix:
  mode: [none, peer]
procs: {peer: {}}
steps:
  - {ucx.open: {bootstrap: raw, error_mode: $(mode)}, as: client}
  - {ucx.open: {bootstrap: raw, error_mode: $(mode)}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: client, to: "127.0.0.1:$(server.port)"}, expect: {cached: true}}
  - ucx.send: {conn: out, tag: 0xc000000100000002, value: 7}
  - {ucx.accept: {manager: server, tag: 0xc000000100000002}, as: back, expect: {tag: 0xc000000100000002, value: 7}}
  - ucx.am_send: {conn: back, id: 3, value: 0xffffffffffffffff}
  - {ucx.am_recv: {manager: client, id: 3}, expect: {tag: 3, value: 0xffffffffffffffff}}

  - {ucx.open: {bootstrap: raw, error_mode: $(mode)}, proc: peer, as: other}
  - {ucx.connect: {from: client, to: "127.0.0.1:$(other.port)"}, expect: {cached: false}}
  - {ucx.open: {bootstrap: listener, error_mode: $(mode)}, proc: peer, as: greeter}
  - {ucx.connect: {from: client, to: greeter}, error: invalid}
  - {ucx.connect: {from: client, to: "127.0.0.1:$(greeter.port)"}, error: unreachable}
  - {ucx.accept: {manager: client}, timeout: 50ms, error: timeout}

  - {ucx.open: {bootstrap: raw, error_mode: $(mode)}, proc: peer, as: frozen}
  - proc.kill: {name: peer, signal: stop}
  - {ucx.connect: {from: client, to: "127.0.0.1:$(frozen.port)"}, timeout: 300ms, error: timeout}
  - proc.kill: {name: peer, signal: cont}
