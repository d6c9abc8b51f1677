description: The digits 1 to 9 have each CRC-32's well-known check value.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {size: 9, memory: $(memory), fill: {ramp: 0x31}}
    as: digits
  - sum.crc32: {buffer: digits}
    expect: {sum: 0xCBF43926}
  - sum.crc32: {buffer: digits, polynomial: castagnoli}
    expect: {sum: 0xE3069283}
