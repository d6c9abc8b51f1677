description: A process aborts when it confirms a put over TCP, if the peer has closed by force in the meantime.
timeout: 5s
procs:
  peer: {}
steps:
  - {ucx.open: {bootstrap: listener, error_mode: peer}, proc: peer, as: server}
  - {ucx.open: {bootstrap: listener, error_mode: peer}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 2MiB}, proc: peer, as: there}
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - {mem.alloc: {size: 2MiB}, as: sent}
  - proc.kill: {name: peer, signal: stop}
  - ucx.put: {conn: out, local: sent, remote: region, pieces: {count: 256, size: 1KiB}, wait: false}
  - ucx.close: {conn: out, mode: force}
  - proc.kill: {name: peer, signal: cont}
  - sleep: 100ms
  - ucx.progress: {manager: server}
