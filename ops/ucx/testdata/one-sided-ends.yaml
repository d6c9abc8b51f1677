name: one-sided-ends
description: Either end of a transfer, or of an active message, goes away at a bad time.
matrix:
  bootstrap: [socket, listener]
  event: [killed, stopped, closed, forced, target-closed, manual, unreceived]
vars:
  progress: '$(event == "manual" ? "manual" : "background")'
procs: {target: {}}
steps:
  - ucx.require: {bootstrap: $(bootstrap), error_mode: peer}
  - include: {file: _region.yaml, with: {progress: $(progress), bootstrap: $(bootstrap)}}
    as: r
  - if: event == "killed"
    steps:
      - proc.kill: {name: target}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region}, error: peer_lost}
  - if: event == "stopped"
    steps:
      - proc.kill: {name: target, signal: stop}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region, pieces: {count: 100, size: 8}}, timeout: 100ms, error: timeout}
      - {mem.free: {buffer: r.sent}, error: busy}
  - if: event == "closed"
    steps:
      - {ucx.put: {conn: r.out, local: r.sent, remote: r.region, pieces: {count: 8, size: 1MiB}, wait: false}, as: writing}
      - ucx.close: {conn: r.out}
      - ucx.wait: {request: writing}
      - compare: {actual: r.there, expected: r.sent}
  - if: event == "forced"
    steps:
      - proc.kill: {name: target, signal: stop}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region, pieces: {count: 8, size: 1MiB}, wait: false}, as: reading}
      - ucx.close: {conn: r.out, mode: force}
      - {ucx.wait: {request: reading}, error: canceled}
      - mem.free: {buffer: r.sent}
      - proc.kill: {name: target} # If it woke, its UCX could abort as it answered the gets.
  - if: event == "target-closed"
    steps:
      - ucx.get: {conn: r.out, local: r.sent, remote: r.region}
      - ucx.close: {manager: r.server}
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region}, error: stale}
      - mem.free: {buffer: r.there}
  - if: event == "manual"
    steps:
      - {ucx.get: {conn: r.out, local: r.sent, remote: r.region}, timeout: 100ms, error: timeout}
  - if: event == "unreceived"
    steps:
      - {ucx.am_recv: {manager: r.server, id: 9}, timeout: 20ms, error: timeout}
      - {ucx.am_recv: {manager: r.server, id: 9, wait: false}, as: unwanted}
      - {ucx.am_send: {conn: r.out, id: 1, buffer: r.sent}, as: large}
      - ucx.cancel: {request: large}
      - ucx.am_send: {conn: r.out, id: 2, value: 2}
      - ucx.am_send: {conn: r.out, id: 3, value: 3}
      - {ucx.am_recv: {manager: r.server, id: 3}, expect: {value: 3}}
      - ucx.close: {manager: r.server}
      - {ucx.wait: {request: unwanted}, error: canceled}
