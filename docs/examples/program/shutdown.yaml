# runner run --trust shutdown.yaml
name: own/shutdown
description: A server saves its work and exits with 0 when it is asked to end.
steps:
  - proc.run: {command: [sh, server.sh], wait: false, ready: ^listening}
    as: server
  - proc.kill: {program: server, signal: term}
  - proc.wait: {program: server, ready: '^saved (\d+) requests'}
    expect: {match: ["0"]}
  - proc.wait: {program: server, exit: 0}
