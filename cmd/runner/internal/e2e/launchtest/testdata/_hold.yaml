steps:
  - {mem.alloc: {size: 1}, as: sign}
  - mem.save: {buffer: sign, file: holding}
  - sleep: 10m
