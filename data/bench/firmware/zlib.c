// Compresses and expands its input with Linux's zlib.

#include "board.h"
#include <linux/zlib.h>

enum { Capacity = 1 << 16 };

int main(void) {
  uint8_t *Plain = allocate(Capacity), *Packed = allocate(Capacity);
  z_stream Stream = {.next_in = Plain,
                     .avail_in = receive(Plain, Capacity),
                     .next_out = Packed,
                     .avail_out = Capacity,
                     .workspace = allocate(1 << 20)};
  if (zlib_deflateInit(&Stream, Plain[0] % 9 + 1) ||
      zlib_deflate(&Stream, Z_FINISH) != Z_STREAM_END)
    return 1;
  Stream.next_in = Packed;
  Stream.avail_in = send(Packed, Stream.total_out);
  Stream.next_out = Plain;
  Stream.avail_out = Capacity;
  if (zlib_inflateInit(&Stream) ||
      zlib_inflate(&Stream, Z_FINISH) != Z_STREAM_END)
    return 1;
  send(Plain, Stream.total_out);
  return 0;
}
