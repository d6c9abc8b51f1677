# Only the third round has a buffer that is large enough for the bug.
steps:
  - repeat:
      times: 5
      index: i
      steps:
        - each: {memory: [host, device]}
          steps:
            - mem.alloc: {size: $(1 + 2100 * i), memory: $(memory)}
              as: from
            - mem.alloc: {size: $(1 + 2100 * i)}
              as: to
            - mem.copy: {from: from, to: to}
            - compare: {actual: to, expected: from}
