description: A value comes back as the number that was sent, and 8 bytes from a buffer as a signed one.
steps:
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - ucx.send: {conn: out, tag: 1, value: 0xdeadbeefdeadbeef}
    as: sending
  - ucx.accept: {manager: server, tag: 1}
    as: back
    expect: {value: 0xdeadbeefdeadbeef}
  - ucx.wait: {request: sending}
    expect: {value: 0xdeadbeefdeadbeef, tag: 1}
  - assert: [back.value > 0, back.value != 0xdeadbeefdeadbeee]

  - ucx.send: {conn: back, tag: 2, value: $(back.value)}
  - ucx.probe: {conn: out, tag: 2, wait: true}
    expect: {tag: 2}
  - ucx.recv: {conn: out, tag: 2}
    expect: {value: 0xdeadbeefdeadbeef, tag: 2}

  - {mem.alloc: {size: 8, fill: {byte: 0xff}}, as: ones}
  - ucx.send: {conn: out, tag: 3, buffer: ones}
  - ucx.recv: {conn: back, tag: 3}
    as: got
    expect: {value: -1}
  - assert: got.value < 0

  - ucx.send: {conn: out, tag: 4, value: $(8192 / 2)}
  - ucx.recv: {conn: back, tag: 4}
    expect: {value: 4KiB}
