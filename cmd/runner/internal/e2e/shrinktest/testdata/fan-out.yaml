vars: {n: 6}
procs:
  rank: {count: $(n)}
steps:
  - repeat:
      until: usage.threads > 0
      steps:
        - proc.usage:
          as: usage
    as: poll
  - metric: {lower: {rounds: $(poll.rounds)}}
    as: figures
  - each: {i: $(0..n-1)}
    parallel: true
    proc: rank$(i)
    mem.alloc: {size: 4}
    as: buffers
  - assert: len(buffers) == n && n < 3
