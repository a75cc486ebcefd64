// A JSON text for the workloads that parse one.

#ifndef POSET_DATA_BUILTIN_DOCUMENT_H
#define POSET_DATA_BUILTIN_DOCUMENT_H

#include "../bench/driver.h"

/// An array of \p Records objects, which the caller frees.
static inline char *makeDocument(unsigned Records) {
  char *Text = (char *)malloc(Records * 160 + 8), *End = Text;
  for (unsigned I = 0; I != Records; ++I) {
    unsigned Bits = nextRandom();
    End += sprintf(
        End, "%c{\"key%u\": \"%.*s\", \"sizes\": [%u, %u.%u], \"on\": %s}\n",
        I ? ',' : '[', Bits % 50, (int)(Bits >> 8 & 31),
        "the quick brown fox jumps over the lazy dog", Bits >> (Bits & 31),
        Bits % 977, Bits % 89, Bits & 64 ? "true" : "null");
  }
  memcpy(End, "]", 2);
  return Text;
}

#endif // POSET_DATA_BUILTIN_DOCUMENT_H
