name: nixl-bugs/released-sgl
description: >-
  With NIXL_UCX_SGL_ENABLE, releasing a pending write frees the arrays of its descriptors, which UCX goes on using.
env: {UCX_TLS: ^sm, NIXL_UCX_SGL_ENABLE: "y"}
procs:
  peer: {}
steps:
  - each: {side: [main, peer]}
    proc: $(side)
    as: ends
    steps:
      - nixl.open:
        as: agent
      - mem.alloc: {size: 32MiB} # more than the sockets hold
        as: buffer
      - nixl.register: {agent: agent, buffer: buffer}
        as: region
  - let:
      here: $(ends[0])
      there: $(ends[1])
  - nixl.connect: {from: here.agent, to: there.agent}
    as: out
  - nixl.write: {peer: out, local: here.region, remote: there.region}

  - proc.kill: {name: peer, signal: stop}
  - nixl.write: {peer: out, local: here.region, remote: there.region, wait: false}
    as: writing
  - nixl.release: {request: writing}
  - proc.kill: {name: peer, signal: cont}
  - nixl.read: {peer: out, local: here.region, remote: there.region, pieces: [{local: 0, remote: 0, size: 1}]}
    name: a later transfer ends after it
  - nixl.close: {agent: here.agent}
