name: gdr/versions
description: The library and its kernel module are of release 2 or later.
steps:
  - gdr.open:
    as: gdr
  - assert: gdr.library_major >= 2
  - assert: gdr.driver_major >= 2
    if: not gdr.dma_buf # that mode has no kernel module
