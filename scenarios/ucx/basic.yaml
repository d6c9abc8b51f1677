name: ucx/basic
description: >-
  One manager connects to another and announces itself. The other learns the
  connection from that message, and receives 1 KiB of host and of device memory.
steps:
  - ucx.require:
  - ucx.open:
    as: server
  - ucx.open:
    as: client
  - assert:
      - server.host != "" && server.port > 0
      - client.host != "" && client.port > 0

  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back
    expect: {value: 1, length: 8}

  - mem.alloc: {size: 1KiB}
    as: host_sent
  - mem.alloc: {size: 1KiB}
    as: host_got
  - ucx.send: {conn: out, tag: 0x74, buffer: host_sent}
  - ucx.recv: {conn: back, tag: 0x74, buffer: host_got}
    expect: {length: 1024, tag: 0x74}
  - compare: {actual: host_got, expected: host_sent}

  - mem.alloc: {size: 1KiB, memory: device}
    as: device_sent
  - mem.alloc: {size: 1KiB, memory: device}
    as: device_got
  - ucx.send: {conn: out, tag: 0x75, buffer: device_sent}
  - ucx.recv: {conn: back, tag: 0x75, buffer: device_got}
    expect: {length: 1024, tag: 0x75}
  - compare: {actual: device_got, expected: device_sent}
