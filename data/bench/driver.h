// What the benchmark drivers share: arguments, seeded data and a checksum.

#ifndef POSET_DATA_BENCH_DRIVER_H
#define POSET_DATA_BENCH_DRIVER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t RandomState = 1;
static uint64_t Checksum = 0;

static inline void require(int Holds, const char *Complaint) {
  if (Holds)
    return;
  fprintf(stderr, "%s\n", Complaint);
  exit(1);
}

/// Every driver's arguments start with a seed and a number of repeats, which
/// this returns.
static inline int start(int Argc, char **Argv) {
  require(Argc >= 3, "usage: SEED REPEATS [FILE...]");
  RandomState = strtoull(Argv[1], 0, 10);
  return atoi(Argv[2]);
}

static inline uint32_t nextRandom(void) {
  RandomState = RandomState * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)(RandomState >> 32);
}

static inline void mix(uint64_t Value) {
  Checksum = (Checksum << 7 | Checksum >> 57) + Value;
}

static inline void mixBytes(const void *Data, size_t Size) {
  for (size_t I = 0; I < Size; I += 8) {
    uint64_t Word = 0;
    if (Size - I >= 8)
      memcpy(&Word, (const char *)Data + I, 8);
    else
      memcpy(&Word, (const char *)Data + I, Size - I);
    mix(Word);
  }
}

static inline int finish(void) {
  printf("%016llx\n", (unsigned long long)Checksum);
  return 0;
}

/// The contents of a file, followed by a zero.
static inline unsigned char *readAll(const char *Path, int *Size) {
  FILE *File = fopen(Path, "rb");
  require(File && !fseek(File, 0, SEEK_END), "cannot open the input");
  *Size = (int)ftell(File);
  unsigned char *Data = (unsigned char *)calloc(*Size + 1, 1);
  require(Data && !fseek(File, 0, SEEK_SET) && fread(Data, *Size, 1, File),
          "cannot read the input");
  fclose(File);
  return Data;
}

#endif // POSET_DATA_BENCH_DRIVER_H
