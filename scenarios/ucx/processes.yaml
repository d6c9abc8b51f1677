name: ucx/processes
description: A large message goes to another process and comes back, under each bootstrap and error mode.
matrix:
  bootstrap: [socket, listener]
  error_mode: [none, peer]
procs:
  peer: {}
steps:
  - ucx.require: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
    proc: peer
    as: server
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link

  - mem.alloc: {size: 2MiB}
    as: sent
  - mem.alloc: {size: 2MiB}
    proc: peer
    as: there
  - mem.alloc: {size: 2MiB}
    as: returned
  - ucx.send: {conn: link.out, tag: 1, buffer: sent}
  - ucx.recv: {conn: link.back, tag: 1, buffer: there}
  - ucx.send: {conn: link.back, tag: 2, buffer: there}
  - ucx.recv: {conn: link.out, tag: 2, buffer: returned}
  - compare: {actual: returned, expected: sent}

  - ucx.flush: {conn: link.out}
  - ucx.info: {conn: link.out}
    as: info
    expect: {failed: false}
  - assert: len(info.transports) > 0
