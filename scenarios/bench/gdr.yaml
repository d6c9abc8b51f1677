name: bench/gdr
description: The time and the rate of GDRCopy's own copies, to the GPU and from it.
labels: [bench]
matrix:
  size: [8, 256, 4KiB, 64KiB, 1MiB]
steps:
  - gdr.open:
    as: gdr
  - gdr.alloc: {gdr: gdr, size: $(size)}
    as: block
  - gdr.bench: {mapping: block.mapping, test: write}
    as: write
  - gdr.bench: {mapping: block.mapping, test: read}
    as: read
