name: mem/past-4gib
description: Fills, views and comparisons do not wrap round at 4 GiB.
labels: [large]
timeout: 2m
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {size: $(4 * GiB + 1 * MiB), memory: $(memory), fill: {seed: 1}}
    as: whole
  - compare: {actual: whole, expected: {seed: 1}}
  - mem.view: {buffer: whole, size: 1MiB}
    as: head
  - mem.view: {buffer: whole, offset: 4GiB}
    as: tail
  - compare: {actual: tail, expected: head}
    error: mismatch
  - mem.fill: {buffer: tail, fill: zero}
  - compare: {actual: head, expected: {seed: 1}}
  - compare: {actual: whole, expected: {seed: 1}}
    error: mismatch
