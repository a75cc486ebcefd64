// Expands .xz files with the decoder of Linux.

#include "driver.h"
#include "xz_config.h"

int main(int Argc, char **Argv) {
  static uint8_t Plain[1 << 20];
  xz_crc32_init();
  for (int Repeats = start(Argc, Argv); Repeats > 0; --Repeats)
    for (int I = 3; I < Argc; ++I) {
      int Size = 0;
      unsigned char *Packed = readAll(Argv[I], &Size);
      struct xz_buf Buffers = {Packed, 0, Size, Plain, 0, sizeof(Plain)};
      struct xz_dec *Decoder = xz_dec_init(XZ_SINGLE, 0);
      require(xz_dec_run(Decoder, &Buffers) == XZ_STREAM_END,
              "cannot expand the input");
      mixBytes(Plain, Buffers.out_pos);
      xz_dec_end(Decoder);
      free(Packed);
    }
  return finish();
}
