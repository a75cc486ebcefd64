// What the firmware benchmarks share. They talk to qemu-user through start.S.

#ifndef POSET_DATA_BENCH_FIRMWARE_BOARD_H
#define POSET_DATA_BENCH_FIRMWARE_BOARD_H

#include <stddef.h>
#include <stdint.h>

/// These return how many bytes they have moved.
int receive(void *Buffer, size_t Size);
int send(const void *Data, size_t Size);

/// The linker script has these at the start and the end of the free memory.
extern char HeapStart[], HeapEnd[];

/// Weak, so that all files share one.
__attribute__((weak)) size_t HeapUsed;

static inline void *allocate(size_t Size) {
  char *Block = HeapStart + HeapUsed;
  HeapUsed += (Size + 7) & ~(size_t)7;
  return Block;
}

#endif // POSET_DATA_BENCH_FIRMWARE_BOARD_H
