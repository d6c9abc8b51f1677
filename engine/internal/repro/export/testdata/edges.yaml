description: What the built-in cases leave out. It passes in the runner and in C.
env: {UCX_TLS: tcp, UCX_RNDV_THRESH: 8k}
procs:
  peer: {env: {UCX_RNDV_THRESH: null}}
steps:
  # The bytes of a seed are the runner's.
  - {mem.alloc: {size: 8199, fill: {seed: 7}}, as: seeded}
  - {mem.view: {buffer: seeded, offset: 8195}, as: tail, expect: {size: 4}}
  - {mem.read: {buffer: tail}, expect: {values: [200, 8, 86, 148]}}
  - {mem.alloc: {shape: [2], dtype: int16, fill: {values: [-2, 300]}}, as: numbers}
  - {compare: {actual: numbers, expected: tail}, error: mismatch}
  - {mem.read: {buffer: numbers}, expect: {values: [-2, 300]}}
  - mem.copy: {from: tail, to: numbers}
  - compare: {actual: numbers, expected: tail}
  - {mem.view: {buffer: tail, size: 5}, error: invalid}
  - {sleep: 1h, timeout: 1ms, error: timeout}

  - {ucx.open: {bootstrap: raw, error_mode: peer}, as: client}
  - name: each round kills the peer, and the next starts it afresh
    timeout: 10m
    repeat:
      times: 2
      steps:
        - {ucx.open: {bootstrap: raw, progress: manual}, proc: peer, as: server}
        - {ucx.connect: {from: client, to: server}, as: out, expect: {cached: false}}
        - {ucx.accept: {manager: server}, as: back, expect: {id: 1}}
        - ucx.send: {conn: out, tag: 0xffffffff00000001, value: 0xfffffffffffffffe, wait: true}
        - {ucx.recv: {conn: back, tag: 1, mask: 1}, expect: {tag: 0xffffffff00000001, value: 0xfffffffffffffffe}}
        - proc.kill: {name: peer}
        - {ucx.flush: {conn: back}, error: stale}

  - {ucx.open: {}, as: alone}
  - {ucx.connect: {from: alone, to: alone}, as: loop}
  - repeat:
      times: 3
      index: i
      steps:
        - ucx.send: {conn: loop, tag: $(i), value: $(i * i)}
        - {ucx.accept: {manager: alone, tag: 0, mask: 0}, expect: {tag: $(i), value: $(i * i)}}
  - {ucx.connect: {from: alone, to: "127.0.0.1:1"}, error: unreachable}
  - {mem.alloc: {size: 1}, proc: peer}
  - proc.kill: {name: peer, signal: stop}
