name: ucx/notice
description: >-
  A put that has ended may not have arrived, so a notice that takes another way
  overtakes it. A flush holds the notice back until the bytes are there.
# Over TCP a put lands only when its target makes progress, which this one does only when told.
# The second variable lets the put end before that, in every version.
# Over RDMA the adapter writes the bytes, and the target makes no progress at all. That variable is then unused.
env: {UCX_TLS: ^sm, UCX_TCP_PUT_ENABLE: n, UCX_WARN_UNUSED_ENV_VARS: n}
procs:
  target: {}
steps:
  - ucx.require:
  - ucx.open: {progress: manual}
    proc: target
    as: data
  - ucx.open:
    proc: target
    as: control
  - mem.alloc: {size: 64, fill: zero}
    proc: target
    as: there
  - ucx.register: {manager: data, buffer: there}
    as: region
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: data}
    as: out
  - include: {file: _link.yaml, with: {client: client, server: control}}
    as: notices
  - mem.alloc: {size: 64}
    as: sent

  # A connection's first transfer waits for the two ends to learn of each other.
  - ucx.get: {conn: out, local: sent, remote: region, wait: false}
    as: first
  - repeat:
      until: state.done
      steps:
        - ucx.progress: {manager: data}
        - ucx.test: {request: first}
          as: state
  - mem.fill: {buffer: sent, fill: random}

  - ucx.put: {conn: out, local: sent, remote: region}
  - ucx.send: {conn: notices.out, tag: 1, value: 1}
  - ucx.recv: {conn: notices.back, tag: 1}
  - ucx.info: {conn: out}
    as: link
  - if: link.transports[0] == "tcp"
    steps:
      - name: the notice is here, and the bytes are not
        compare: {actual: there, expected: zero}
      - name: nor does a flush end before they are
        ucx.flush: {conn: out}
        timeout: 50ms
        error: timeout
  - if: link.transports[0] != "tcp"
    steps:
      - name: a flush ends with no help from the target
        ucx.flush: {conn: out}
      - compare: {actual: there, expected: sent}

  - each: {side: [writer, reader]}
    parallel: true
    steps:
      - if: side == "writer"
        steps:
          - ucx.flush: {conn: out}
          - ucx.send: {conn: notices.out, tag: 2, value: 2}
      - if: side == "reader"
        repeat:
          until: notice.found
          steps:
            - ucx.progress: {manager: data}
            - ucx.probe: {conn: notices.back, tag: 2}
              as: notice
  - compare: {actual: there, expected: sent}
