steps:
  - {ucx.open: {}, as: m}
  - {ucx.open: {}, as: other}
  - {ucx.connect: {from: m, to: other}, as: out}
  - {ucx.connect: {from: other, to: m}, as: back}
  - {mem.alloc: {size: 8}, as: b}
  - {ucx.recv: {conn: out, tag: 1, buffer: b, wait: false}}
  - {mem.free: {buffer: b}, error: busy}
  - {mem.info: {buffer: b}}
  - {ucx.send: {conn: back, tag: 1, value: 5}}
