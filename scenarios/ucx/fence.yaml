name: ucx/fence
description: >-
  The notice of a put is a second put, to a flag that the target polls. With a
  fence between the two, the flag cannot overtake the data, and no flush is needed.
matrix:
  memory: [host, device]
procs:
  target: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: target
    as: server
  - mem.alloc: {size: 1MiB, memory: $(memory)}
    proc: target
    as: there
  - mem.alloc: {size: 1, memory: $(memory), fill: zero}
    proc: target
    as: flag
  - ucx.register: {manager: server, buffer: there}
    as: data_region
  - ucx.register: {manager: server, buffer: flag}
    as: flag_region
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 1MiB, memory: $(memory), fill: {seed: 7}}
    as: sent
  - mem.alloc: {size: 1, memory: $(memory), fill: {byte: 1}}
    as: one

  - ucx.put: {conn: out, local: sent, remote: data_region, wait: false}
  - ucx.fence: {manager: client}
  - ucx.put: {conn: out, local: one, remote: flag_region, wait: false}
  - repeat:
      until: seen.values[0] == 1
      steps:
        - mem.read: {buffer: flag}
          as: seen
  - compare: {actual: there, expected: {seed: 7}}
