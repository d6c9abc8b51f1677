name: ucx/cache
description: >-
  A second connect gives the same connection, by handle, by address or from the
  other side, and a second announcement the same peer connection. A closed one is not reused.
matrix:
  bootstrap: [socket, listener]
steps:
  - ucx.require: {bootstrap: $(bootstrap)}
  - ucx.open: {bootstrap: $(bootstrap)}
    as: server
  - ucx.open: {bootstrap: $(bootstrap)}
    as: client

  - ucx.connect: {from: client, to: server}
    as: out
    expect: {cached: false}
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - ucx.connect: {from: client, to: server}
    as: again
    expect: {cached: true, id: $(out.id)}
  - ucx.send: {conn: again, tag: 19, value: 2}
  - ucx.accept: {manager: server, tag: 19}
    expect: {value: 2, id: $(back.id)}

  - ucx.connect: {from: client, to: "$(server.host):$(server.port)"}
    if: server.host == "127.0.0.1" # A listener on RDMA has another address, which would need --trust.
    expect: {cached: true, id: $(out.id)}
  - ucx.connect: {from: server, to: client}
    expect: {cached: true, id: $(back.id)}

  - ucx.close: {conn: out}
  - ucx.connect: {from: client, to: server}
    as: fresh
    expect: {cached: false}
  - ucx.send: {conn: fresh, tag: 19, value: 3}
  - ucx.accept: {manager: server, tag: 19}
    as: fresh_back
    expect: {value: 3}
  - assert: [fresh.id != out.id, fresh_back.id != back.id]
