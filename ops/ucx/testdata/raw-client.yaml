name: raw-client
description: Two plain programs connect to a raw manager.
matrix:
  mode: [none, peer]
  progress: [background, manual]
vars: {program: ""}
steps:
  - {ucx.open: {bootstrap: raw, error_mode: $(mode), progress: $(progress)}, as: server}
  - {proc.run: {command: [$(program), $(server.port)], wait: false}, as: one}
  - {ucx.accept: {manager: server}, as: first, expect: {id: 1}}
  - {proc.run: {command: [$(program), $(server.port)], wait: false}, as: two}
  - {ucx.accept: {manager: server}, as: second, expect: {id: 2}}

  # The answer comes from the second peer, to a receive on the first connection.
  - ucx.send: {conn: second, tag: 0x7fffffffffffffff, value: 0xffffffffffffffff}
  - ucx.probe: {conn: first, tag: 0xffffffffffffffff, wait: true}
    expect: {tag: 0xffffffffffffffff, length: 8}
  - ucx.probe: {conn: first, tag: 0xffffffff}
    expect: {found: false}
  - {ucx.accept: {manager: server, tag: 0, mask: 0}, error: invalid}
  - ucx.recv: {conn: first, tag: 0x8000000000000000, mask: 0x8000000000000000}
    expect: {tag: 0xffffffffffffffff, value: 0xffffffffffffffff}

  - {mem.alloc: {size: 1MiB}, as: sent}
  - {mem.alloc: {size: 1MiB}, as: got}
  - ucx.send: {conn: first, tag: 0, buffer: sent}
  - ucx.recv: {conn: first, tag: 0x8000000000000000, buffer: got}
  - compare: {actual: got, expected: sent}

  - {mem.alloc: {size: 0}, as: farewell}
  - {ucx.send: {conn: $(conn), tag: 0, buffer: farewell, wait: true}, each: {conn: "$([first, second])"}}
  - {proc.wait: {program: $(each_program)}, each: {each_program: "$([one, two])"}}
