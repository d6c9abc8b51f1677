steps:
  - {ucx.open: {}, as: m}
  - {ucx.connect: {from: m, to: m}, as: loop}
  - {mem.alloc: {size: 8}, as: b}
  - {ucx.recv: {conn: loop, tag: 1, buffer: b, wait: false}}
  - {mem.free: {buffer: b}, error: busy}
  - {mem.info: {buffer: b}}
  - {ucx.send: {conn: loop, tag: 1, value: 5}}
