// QOI: encodes and decodes a picture.

#include "../bench/driver.h"

#define QOI_IMPLEMENTATION
#include <qoi.h>

uint64_t image(void) {
  enum { Side = 128, Bytes = Side * Side * 3 };
  static unsigned char Pixels[Bytes];
  for (int I = 3; I != Bytes; ++I)
    Pixels[I] =
        Pixels[I - 3] + (nextRandom() % 5 ? 0 : nextRandom() % (1 + I % 23));
  for (int I = 0; I != 15; ++I) {
    qoi_desc Shape = {Side, Side, 3, QOI_SRGB};
    int Length;
    void *Packed = qoi_encode(Pixels, &Shape, &Length);
    void *Unpacked = qoi_decode(Packed, Length, &Shape, 3 + I % 2);
    mixBytes(Unpacked, Bytes);
    free(Packed);
    free(Unpacked);
  }
  return Checksum;
}
