steps:
  - {include: {file: _buffer.yaml}, as: r0}
  - {include: {file: _buffer.yaml}, as: r1}
  - repeat:
      times: 2
      index: i
      steps:
        - compare: {actual: "r$(i).b", expected: r0.b}
