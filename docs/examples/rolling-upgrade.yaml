# runner run rolling-upgrade.yaml --ucx old=DIR --ucx new=DIR
description: A message arrives whole while decode still runs the old UCX.
matrix:
  size: [1KiB, 1MiB]
procs:
  decode: {ucx: old}
steps:
  - ucx.open: {}
    as: sender
  - ucx.open: {}
    proc: decode
    as: receiver
  - ucx.connect: {from: sender, to: receiver}
    as: out
  - ucx.connect: {from: receiver, to: sender}
    as: back
  - mem.alloc: {size: $(size)}
    as: sent
  - mem.alloc: {size: $(size)}
    proc: decode
    as: got
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - ucx.recv: {conn: back, tag: 1, buffer: got}
  - compare: {actual: got, expected: sent}
