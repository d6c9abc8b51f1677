vars: {length: 1024, posting: 30s, receiving: 30s}
procs: {peer: {}}
steps:
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - repeat:
      times: 3
      steps:
        - {mem.alloc: {size: 1KiB}, as: sent}
        - {mem.alloc: {size: 1KiB}, proc: peer, as: got}
        - {ucx.send: {conn: out, tag: 1, buffer: sent, wait: true}, timeout: $(posting)}
        - {ucx.recv: {conn: back, tag: 1, buffer: got}, expect: {length: $(length)}, timeout: $(receiving)}
        - compare: {actual: got, expected: sent}
