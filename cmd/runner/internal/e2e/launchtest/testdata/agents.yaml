description: Sends a notice between NIXL agents of two processes, and holds still while a test looks at their sockets.
procs:
  peer: {}
steps:
  - {nixl.open: {}, as: near}
  - {nixl.open: {}, proc: peer, as: far}
  - {nixl.connect: {from: near, to: far}, as: out}
  - nixl.notify: {peer: out, text: hello}
  - {nixl.notified: {agent: far}, expect: {text: hello}}
  - include: {file: _hold.yaml}
