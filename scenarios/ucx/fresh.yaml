name: ucx/fresh
description: >-
  A fresh connection stands beside the cached one. The peer tells the two apart,
  and learns the tags that it accepts under a mask.
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: first
  - ucx.connect: {from: client, to: server, fresh: true}
    as: second
    expect: {cached: false}
  - ucx.connect: {from: client, to: server}
    expect: {cached: true, id: $(first.id)}

  - ucx.send: {conn: first, tag: 0x1a, value: 1}
  - ucx.send: {conn: first, tag: 0x2b, value: 2}
  - ucx.accept: {manager: server, tag: 0x20, mask: 0xf0}
    as: first_back
    expect: {tag: 0x2b, value: 2}
  - ucx.send: {conn: second, tag: 0x2c, value: 3}
  - ucx.accept: {manager: server, tag: 0x20, mask: 0xf0}
    as: second_back
    expect: {tag: 0x2c, value: 3}
  - assert: first_back.id != second_back.id
  - name: the message that no mask took is still there, on its own connection
    ucx.recv: {conn: first_back, tag: 0x1a}
    expect: {value: 1}
