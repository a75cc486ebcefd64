// uthash: fills, searches, sorts and empties a table.

#include "../bench/driver.h"

#include <uthash.h>

struct Entry {
  uint32_t Key[3], Count;
  UT_hash_handle hh; // NOLINT(readability-identifier-naming): uthash's name.
};

static int compare(const struct Entry *A, const struct Entry *B) {
  return (int)A->Count - (int)B->Count;
}

uint64_t tables(void) {
  enum { NumKeys = 4000 };
  static struct Entry Entries[NumKeys];
  struct Entry *Table = 0, *Found;
  for (int I = 1; I != 70000; ++I) {
    uint32_t Key[3] = {nextRandom() % NumKeys, 7, 11};
    HASH_FIND(hh, Table, Key, sizeof(Key), Found);
    if (!Found) {
      Found = &Entries[Key[0]];
      memcpy(Found->Key, Key, sizeof(Key));
      HASH_ADD(hh, Table, Key, sizeof(Key), Found);
    }
    if (++Found->Count % 8 == 0)
      HASH_DEL(Table, Found);
    if (I % 20000 == 0)
      HASH_SORT(Table, compare);
  }
  for (Found = Table; Found; Found = (struct Entry *)Found->hh.next)
    mix(Found->Key[0]);
  return Checksum;
}
