# runner run --trust --set prefix=/opt/ucx server.yaml
name: own/server
description: A C server echoes messages of every size over UCX.
vars:
  prefix: /usr
  libraries: $(prefix)/lib
  bug: 0
steps:
  - proc.file: {name: server}
    as: binary
  - proc.run:
      command: [cc, -DBUG=$(bug), -I$(prefix)/include, -L$(libraries), -o, $(binary.path),
                "-Wl,--disable-new-dtags,-rpath,$(libraries)", server.c, -lucp, -lucs]
  - proc.run: {command: [$(binary.path)], wait: false, ready: 'listening on port (\d+)'}
    as: server

  - ucx.open: {bootstrap: raw}
    as: client
  - ucx.connect: {from: client, to: "127.0.0.1:$(server.match[0])"}
    as: conn
  - each: {size: [1, 4KiB, 70000, 4MiB]}
    steps:
      - {mem.alloc: {size: $(size)}, as: sent}
      - {mem.alloc: {size: $(size)}, as: got}
      - ucx.send: {conn: conn, tag: 0x1234567800000001, buffer: sent}
      - ucx.recv: {conn: conn, tag: 0x9234567800000001, buffer: got}
        expect: {length: $(size)}
      - compare: {actual: got, expected: sent}

  - {mem.alloc: {size: 0}, as: farewell}
  - ucx.send: {conn: conn, tag: 0, buffer: farewell, wait: true}
  - proc.wait: {program: server}
