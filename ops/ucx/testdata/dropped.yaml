description: A message on a closed connection leaves nothing in the buffer of the accept that drops it.
matrix:
  size: [8, 1MiB]
steps:
  - {ucx.open: {}, as: server}
  - {ucx.open: {}, as: ann}
  - {ucx.open: {}, as: bob}
  - {ucx.connect: {from: ann, to: server}, as: from_ann}
  - {ucx.connect: {from: bob, to: server}, as: from_bob}
  - {ucx.connect: {from: server, to: ann}, as: to_ann}
  - {mem.alloc: {size: $(size), fill: {byte: 0xaa}}, as: stale}
  - ucx.send: {conn: from_ann, tag: 7, buffer: stale}
    as: sending
  - ucx.cancel: {request: sending} # a large one never ends
  - ucx.probe: {conn: to_ann, tag: 7, wait: true}
  - ucx.close: {conn: to_ann}
  - {mem.alloc: {size: 2, fill: zero}, as: fresh}
  - ucx.send: {conn: from_bob, tag: 7, buffer: fresh}
  - {mem.alloc: {size: $(size), fill: zero}, as: got}
  - ucx.accept: {manager: server, tag: 7, buffer: got}
    expect: {length: 2}
  - compare: {actual: got, expected: zero}
