steps:
  - {ucx.open: {}, as: a}
  - {ucx.open: {}, as: b}
  - {ucx.connect: {from: a, to: b}, as: c}
  - {mem.alloc: {size: 64, fill: zero}, as: buf}
  - mem.fill: {buffer: buf, fill: {byte: 1}}
  - ucx.send: {conn: c, tag: 7, buffer: buf, wait: true}
  - compare: {actual: buf, expected: {byte: 2}}
