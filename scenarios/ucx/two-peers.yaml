name: ucx/two-peers
description: >-
  Two peers connect to one manager and send on one tag. Each has a connection of
  its own, and not even a receive that matches any tag gets the other's message.
matrix:
  bootstrap: [socket, listener]
steps:
  - ucx.require: {bootstrap: $(bootstrap)}
  - ucx.open: {bootstrap: $(bootstrap)}
    as: server
  - each: {i: [0, 1]}
    as: peers
    steps:
      - ucx.open: {bootstrap: $(bootstrap)}
        as: client
      - include: {file: _link.yaml, with: {client: client, server: server}}
  - let: {a: "$(peers[0])", b: "$(peers[1])"}
  - assert: a.back.id != b.back.id

  - ucx.send: {conn: a.out, tag: 5, value: 100}
  - ucx.probe: {conn: a.back, tag: 5, wait: true} # so it is here first
  - ucx.send: {conn: b.out, tag: 5, value: 200}
  - ucx.recv: {conn: b.back, tag: 0, mask: 0}
    expect: {value: 200}
  - ucx.recv: {conn: a.back, tag: 5}
    expect: {value: 100}

  - ucx.send: {conn: a.back, tag: 6, value: 101}
  - ucx.send: {conn: b.back, tag: 6, value: 201}
  - ucx.recv: {conn: b.out, tag: 6}
    expect: {value: 201}
  - ucx.recv: {conn: a.out, tag: 6}
    expect: {value: 101}
