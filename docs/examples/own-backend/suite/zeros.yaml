description: Zeros compress well.
labels: gzip
requires: gzip
steps:
  - mem.alloc: {size: 64KiB, fill: zero}
    as: zeros
  - gzip.size: {buffer: zeros}
    as: packed
  - assert: packed.size < 1024 && host.gzip != ""
