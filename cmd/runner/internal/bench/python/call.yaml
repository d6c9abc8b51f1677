name: call
vars: {size: 8, python: true, rounds: 10000}
steps:
  - py.require: {modules: [numpy]}
  - {py.load: {source: "def nothing(a, b): pass"}, as: code}
  - {mem.alloc: {size: $(size), fill: none}, as: a}
  - {mem.alloc: {size: $(size), fill: none}, as: b}
  # The first call imports NumPy, and maps the buffers.
  - py.call: {object: code, function: nothing, args: [a, b]}
  - if: python
    repeat: {times: $(rounds), steps: [py.call: {object: code, function: nothing, args: [a, b]}]}
    as: loop
  - if: not python
    repeat: {times: $(rounds), steps: [mem.info: {buffer: a}]}
    as: loop
  - {metric: {lower: {step_us: $(loop.elapsed_us / rounds)}}, as: time}
