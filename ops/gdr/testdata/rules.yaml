name: a fence alone is emulated too
steps:
  - gdr.fence:
---
name: a mapping has its buffer's type and shape
steps:
  - {gdr.open: , as: gdr}
  - {mem.alloc: {shape: [1, 2], dtype: int32, memory: device, align: 64KiB, fill: {values: [7, -8]}}, as: page}
  - {gdr.pin: {gdr: gdr, buffer: page}, as: pin}
  - {gdr.map: {pin: pin}, as: window, expect: {shape: [1, 2], dtype: int32, size: 8}}
  - {mem.read: {buffer: window}, expect: {values: [7, -8]}}
  - {mem.info: {buffer: window}, expect: {memory: host}}
---
name: one step changes the device while it reads the mapping
steps:
  - {gdr.open: , as: gdr}
  - {gdr.alloc: {gdr: gdr, size: 8KiB}, as: block}
  - {mem.view: {buffer: block.mapping, size: 4KiB}, as: front}
  - {mem.view: {buffer: block.device, offset: 4KiB}, as: back}
  - mem.fill: {buffer: front, fill: {seed: 1}}
  - mem.copy: {from: front, to: back}
  - compare: {actual: back, expected: {seed: 1}}

  - mem.fill: {buffer: back, fill: {seed: 2}}
  - gdr.unmap: {mapping: block.mapping}
  - compare: {actual: back, expected: {seed: 2}}
  - gdr.free: {block: block}
---
name: a bench keeps to its window
steps:
  - {gdr.open: , as: gdr}
  - {gdr.alloc: {gdr: gdr, size: 1KiB}, as: block}
  - mem.fill: {buffer: block.device, fill: {byte: 7}}
  - {mem.view: {buffer: block.mapping, offset: 100}, as: window}
  - {gdr.bench: {mapping: window, test: read, iterations: 1}, expect: {iterations: 1}}
  - compare: {actual: block.device, expected: {byte: 7}}

  - {gdr.bench: {mapping: window, test: write, size: 24, iterations: 5}, expect: {iterations: 5}}
  - {mem.view: {buffer: block.device, size: 100}, as: before}
  - {mem.view: {buffer: block.device, offset: 124}, as: after}
  - compare: {actual: before, expected: {byte: 7}}
  - compare: {actual: after, expected: {byte: 7}}
  - {gdr.bench: {mapping: window, test: write, size: 925}, error: invalid}
---
name: a pin keeps a block and a scratch
steps:
  - {gdr.open: , as: gdr}
  - {gdr.alloc: {gdr: gdr, size: 1KiB}, as: block}
  - {gdr.pin: {gdr: gdr, buffer: block.device}, as: second}
  - {gdr.free: {block: block}, error: busy}
  - compare: {actual: block.mapping, expected: block.device}

  - {workspace.create: {batch: 1, size: 1KiB}, as: ws}
  - {gdr.pin: {gdr: gdr, buffer: ws.scratch}, as: pin}
  - {workspace.resize: {workspace: ws, size: 2KiB}, error: busy}
  - {workspace.resize: {workspace: ws, size: 0}, expect: {size: 1KiB}}
  - gdr.unpin: {pin: pin}
  - {workspace.resize: {workspace: ws, size: 2KiB}, expect: {grew: true}}
  - gdr.close: {gdr: gdr}
---
name: each round gives back all that it took
steps:
  - {mem.usage: , as: before}
  - repeat:
      times: 50
      steps:
        - {gdr.open: , as: gdr}
        - {gdr.alloc: {gdr: gdr, size: 1MiB}, as: block}
        - {gdr.pin: {gdr: gdr, buffer: block.device}, as: pin}
        - gdr.map: {pin: pin}
  - {mem.usage: , expect: {device_free: $(before.device_free)}}
