name: ucx/sizes
description: >-
  Every byte arrives, at sizes on both sides of each change of protocol, up to
  and beyond the rendezvous threshold: within a process, and between two.
matrix:
  receiver: [main, peer]
  memory: [host, device]
procs:
  peer: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: $(receiver)
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link

  - repeat:
      times: 12
      index: i
      steps:
        - mem.alloc: {size: $(4 ** i + i), memory: $(memory)} # 1 byte to 4 MiB and a bit
          as: sent
        - mem.alloc: {size: $(sent.size), memory: $(memory)}
          proc: $(receiver)
          as: got
        - ucx.send: {conn: link.out, tag: $(i), buffer: sent}
        - ucx.recv: {conn: link.back, tag: $(i), buffer: got}
          expect: {length: $(sent.size)}
        - ucx.wait: {conn: link.out}
        - compare: {actual: got, expected: sent}
