description: A buffer sent over UCX arrives whole.

# One case runs for each combination of these values.
matrix:
  memory: [host, device]
  size: [1KiB, 1MiB]

steps:
  # A step is one op with its arguments; `runner ops` lists them all.
  # `as` names the result, for later steps.
  - ucx.open:
    as: server
  - ucx.open:
    as: client

  # The client connects, and the server learns of it from its first message.
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 1, value: 42}
  - ucx.accept: {manager: server, tag: 1}
    as: back
    expect: {value: 42}

  # $(…) computes a value. Each new buffer gets random bytes of its own.
  - mem.alloc: {size: $(size), memory: $(memory)}
    as: sent
  - mem.alloc: {size: $(size), memory: $(memory)}
    as: got
  - ucx.send: {conn: out, tag: 2, buffer: sent}
  - ucx.recv: {conn: back, tag: 2, buffer: got}
    expect: {length: $(size)}
  - compare: {actual: got, expected: sent}
