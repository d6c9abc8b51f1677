name: backlog
description: What follows a transfer covers all its pieces, also those that UCX had no room for yet.
matrix:
  event: [flush, get, fence, close, round, forced, killed]
env: {UCX_TLS: tcp}
vars:
  many: {count: 32768, size: 256}
procs: {target: {}}
steps:
  - ucx.require: {bootstrap: socket, error_mode: peer}
  - include: {file: _region.yaml, with: {progress: background, bootstrap: socket}}
    as: r
  # The first transfer unpacks the key, and wires the connection up.
  - ucx.get: {conn: r.out, local: r.sent, remote: r.region, pieces: {count: 1, size: 8}}
  - if: event == "flush"
    steps:
      - {ucx.put: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}, as: writing}
      - ucx.flush: {conn: r.out}
      - {ucx.test: {request: writing}, expect: {done: true}}
      - compare: {actual: r.there, expected: r.sent}
  - if: event == "get"
    steps:
      - mem.fill: {buffer: r.there, fill: {seed: 1}}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}, as: reading}
      # Unlike a small put, a get stays in flight until it is answered, so the flush meets a backlog.
      - ucx.flush: {conn: r.out}
      - {ucx.test: {request: reading}, expect: {done: true}}
      - compare: {actual: r.sent, expected: {seed: 1}}
  - if: event == "fence"
    steps:
      - {mem.alloc: {size: 256, fill: {byte: 7}}, as: flag}
      - ucx.put: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}
      - ucx.fence: {manager: r.client}
      - ucx.put: {conn: r.out, local: flag, remote: r.region, pieces: [{local: 0, remote: 8388352, size: 256}]}
      - ucx.flush: {conn: r.out}
      - {mem.view: {buffer: r.there, offset: 8388352}, as: last}
      - compare: {actual: last, expected: flag}
  - if: event == "close"
    steps:
      - {ucx.put: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}, as: writing}
      - ucx.close: {conn: r.out}
      - ucx.wait: {request: writing}
      - compare: {actual: r.there, expected: r.sent}
  - if: event == "round"
    steps:
      - repeat:
          times: 2
          steps:
            - ucx.put: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}
      - ucx.deregister: {region: r.region}
      - compare: {actual: r.there, expected: r.sent}
  - if: event == "forced"
    steps:
      - proc.kill: {name: target, signal: stop}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}, as: reading}
      - {ucx.flush: {conn: r.out}, timeout: 100ms, error: timeout}
      - ucx.close: {conn: r.out, mode: force}
      - {ucx.wait: {request: reading}, error: canceled}
      - mem.free: {buffer: r.sent}
      - proc.kill: {name: target} # If it woke, its UCX could abort as it answered the gets.
  - if: event == "killed"
    steps:
      - proc.kill: {name: target, signal: stop}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region, pieces: $(many), wait: false}, as: reading}
      - proc.kill: {name: target}
      - {ucx.wait: {request: reading}, error: peer_lost}
