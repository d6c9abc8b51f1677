description: Connects the manager `client` to the manager `server`. The two ends are `out` and `back`.
steps:
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back
    expect: {value: 1}
