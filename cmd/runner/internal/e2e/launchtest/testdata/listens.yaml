description: Connects two processes by each bootstrap, and holds still while a test looks at their sockets.
vars: {peers: 1}
procs:
  peer: {count: $(peers)}
steps:
  - each: {bootstrap: [socket, listener, raw], i: $(0..peers-1)}
    steps:
      - {ucx.open: {bootstrap: $(bootstrap)}, as: near}
      - {ucx.open: {bootstrap: $(bootstrap)}, proc: peer$(i), as: far}
      - {ucx.open: {bootstrap: $(bootstrap)}, proc: peer$(i), as: caller}
      - {ucx.open: {bootstrap: $(bootstrap)}, proc: peer$(i), as: neighbour}
      - {ucx.connect: {from: near, to: far}}
      - {ucx.connect: {from: caller, to: near}}
      - {ucx.connect: {from: neighbour, to: far}}
  - include: {file: _hold.yaml}
