name: mem/copies
description: Bytes arrive whole from any memory in any other.
matrix:
  source: [host, pinned, device, managed, async, vmm]
  target: [host, pinned, device, managed, async, vmm]
steps:
  - mem.alloc: {size: 70001, memory: $(source), fill: {seed: 1}}
    as: sent
  - mem.alloc: {size: 70001, memory: $(target)}
    as: got
  - compare: {actual: got, expected: sent}
    name: differs before the copy
    error: mismatch
  - mem.copy: {from: sent, to: got}
  - compare: {actual: got, expected: sent}
  - compare: {actual: got, expected: {seed: 1}}
---
name: mem/overlap
description: A copy within one buffer reads the old bytes, in either direction.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {size: 64KiB, memory: $(memory)}
    as: whole
  - mem.view: {buffer: whole, size: $(whole.size - 5)}
    as: low
  - mem.view: {buffer: whole, offset: 5}
    as: high
  - mem.fill: {buffer: low, fill: {seed: 1}}
  - mem.copy: {from: low, to: high}
  - compare: {actual: high, expected: {seed: 1}}
  - mem.copy: {from: high, to: low}
  - compare: {actual: low, expected: {seed: 1}}
