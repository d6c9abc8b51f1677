name: ucx/masks
description: A mask picks the bits of a tag that must agree. A probe finds what a receive would get, and leaves it there.
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link
  - ucx.probe: {conn: link.back, tag: 0, mask: 0}
    expect: {found: false}

  - ucx.send: {conn: link.out, tag: 0x1a, value: 1}
  - ucx.send: {conn: link.out, tag: 0x2b, value: 2}
  - ucx.probe: {conn: link.back, tag: 0x20, mask: 0xf0, wait: true}
    expect: {found: true, tag: 0x2b, length: 8}
  - ucx.probe: {conn: link.back, tag: 0x20}
    expect: {found: false}

  - ucx.recv: {conn: link.back, tag: 0x20, mask: 0xf0}
    expect: {tag: 0x2b, value: 2}
  - ucx.recv: {conn: link.back, tag: 0, mask: 0}
    expect: {tag: 0x1a, value: 1}
  - ucx.probe: {conn: link.back, tag: 0, mask: 0}
    expect: {found: false}
