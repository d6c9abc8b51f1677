description: >-
  Two agents: `here` in main, and `there` in the include's process. `local` is the region of
  `sent`, which holds {seed: 1}, and `remote` that of `got`, which holds zeros. `out` leads from here to there.
steps:
  - nixl.open:
    proc: main
    as: here
  - mem.alloc: {size: $(size), memory: $(memory), fill: {seed: 1}}
    proc: main
    as: sent
  - nixl.register: {agent: here, buffer: sent}
    as: local
  - nixl.open:
    as: there
  - mem.alloc: {size: $(size), memory: $(memory), fill: zero}
    as: got
  - nixl.register: {agent: there, buffer: got}
    as: remote
  - nixl.connect: {from: here, to: there}
    as: out
  - nixl.notify: {peer: out, text: hello} # UCX connects at the first use
  - nixl.notified: {agent: there}
    expect: {text: hello}
