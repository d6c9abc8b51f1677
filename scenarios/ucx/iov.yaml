name: ucx/iov
description: One message is gathered from three buffers, and scattered into two that are cut elsewhere.
matrix:
  memory: [host, device]
  unit: [10, 200KiB]
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link
  - each: {byte: [1, 2, 3]}
    mem.alloc: {size: $(unit), memory: $(memory), fill: {byte: $(byte)}}
    as: parts
  - mem.alloc: {size: $(2 * unit), memory: $(memory)}
    as: front
  - mem.alloc: {size: $(unit), memory: $(memory)}
    as: back

  - ucx.send: {conn: link.out, tag: 1, buffers: ["parts[0]", "parts[1]", "parts[2]"]}
  - ucx.recv: {conn: link.back, tag: 1, buffers: [front, back]}
    expect: {length: $(3 * unit)}
  - each: {i: [0, 1]}
    steps:
      - mem.view: {buffer: front, offset: $(i * unit), size: $(unit)}
        as: half
      - compare: {actual: half, expected: "parts[i]"}
  - compare: {actual: back, expected: "parts[2]"}
