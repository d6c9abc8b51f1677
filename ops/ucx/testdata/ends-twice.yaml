timeout: 20s
procs: {peer: {}}
steps:
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.send: {conn: out, tag: 1, value: 1}}
  - {ucx.accept: {manager: server, tag: 1}, as: back}
  - {mem.alloc: {size: 1MiB}, each: {side: [main, peer]}, proc: $(side), as: buffers}
  - {ucx.send: {conn: out, tag: 2, buffer: "buffers[0]", wait: false}}
  - {ucx.recv: {conn: back, tag: 2, buffer: "buffers[1]"}}
