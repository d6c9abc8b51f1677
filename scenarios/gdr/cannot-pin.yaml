name: gdr/cannot-pin
description: Host and managed memory cannot be pinned.
matrix:
  memory: [host, pinned, managed]
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 64KiB, align: 64KiB, memory: $(memory)}
    as: page
  - gdr.pin: {gdr: gdr, buffer: page}
    error: invalid
