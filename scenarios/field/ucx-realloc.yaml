name: field/ucx-realloc
description: >-
  Symptom: when device buffers are freed and allocated again, the peer gets an earlier
  round's data through a cached mapping, or memory runs out. Right: fresh data each round, and level memory use.
vars:
  size: 8MiB
  rounds: 20
procs:
  peer: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: peer
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - repeat:
      times: 2
      index: pass # the first fills UCX's pools and caches
      steps:
        - {mem.usage: {}, each: {side: [main, peer]}, proc: $(side), as: before}
        - repeat:
            times: $(rounds)
            steps:
              - mem.alloc: {size: $(size), memory: device, guard: 0}
                as: sent
              - mem.alloc: {size: $(size), memory: device, guard: 0}
                proc: peer
                as: got
              - ucx.send: {conn: out, tag: 1, buffer: sent}
              - ucx.recv: {conn: back, tag: 1, buffer: got}
              - ucx.wait: {conn: out}
              - compare: {actual: got, expected: sent}
        - {mem.usage: {}, each: {side: [main, peer]}, proc: $(side), as: after}
        - if: pass > 0
          steps:
            - each: {side: [0, 1]}
              assert:
                - before[side].device_free - after[side].device_free < 4 * size
                - after[side].host_used - before[side].host_used < 4 * size
