name: nixl/senders
description: A notification names the agent that sent it, so a rank can tell which of its peers has finished.
labels: [nixl]
procs:
  rank: {count: 2}
steps:
  - nixl.open:
    as: receiver
  - each: {i: [0, 1]}
    proc: rank$(i)
    as: senders
    steps:
      - nixl.open:
        as: agent
      - nixl.connect: {from: agent, to: receiver}
        as: out
  - assert: senders[0].agent.name != senders[1].agent.name

  - each: {i: [1, 0, 1]}
    steps:
      - nixl.notify: {peer: "senders[i].out", text: done}
      - nixl.notified: {agent: receiver}
        expect:
          text: done
          from: $(senders[i].agent.name)
