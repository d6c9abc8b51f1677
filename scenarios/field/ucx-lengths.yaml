name: field/ucx-lengths
description: >-
  Symptom: a message that is empty, shorter or longer than its receive reports the
  wrong length, writes past the buffer or wedges the connection. Right, on both sides of
  the rendezvous threshold: the length is the sender's, too long is truncated, and the next message arrives.
matrix:
  tls: [all, tcp]
  room: [1KiB, 1MiB]
env: {UCX_TLS: $(tls), UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto}
procs:
  peer: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: peer
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - mem.alloc: {size: $(room), fill: {byte: 0xee}}
    proc: peer
    as: inbox

  - mem.alloc: {size: 0}
    as: empty
  - ucx.send: {conn: out, tag: 1, buffer: empty}
  - ucx.recv: {conn: back, tag: 1, buffer: inbox}
    expect: {length: 0}
  - compare: {actual: inbox, expected: {byte: 0xee}}

  - mem.alloc: {size: $(room / 2)}
    as: shorter
  - ucx.send: {conn: out, tag: 2, buffer: shorter}
  - ucx.recv: {conn: back, tag: 2, buffer: inbox}
    expect: {length: $(shorter.size)}
  - mem.view: {buffer: inbox, size: $(shorter.size)}
    as: head
  - mem.view: {buffer: inbox, offset: $(shorter.size)}
    as: tail
  - compare: {actual: head, expected: shorter}
  - compare: {actual: tail, expected: {byte: 0xee}}

  - mem.alloc: {size: $(room + 1)}
    as: longer
  - ucx.send: {conn: out, tag: 3, buffer: longer}
  - ucx.recv: {conn: back, tag: 3, buffer: inbox}
    error: truncated

  - mem.alloc: {size: $(room)}
    as: exact
  - ucx.send: {conn: out, tag: 3, buffer: exact}
  - ucx.recv: {conn: back, tag: 3, buffer: inbox}
    expect: {length: $(room)}
  - compare: {actual: inbox, expected: exact}
