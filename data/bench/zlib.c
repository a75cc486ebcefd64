// Compresses files at three levels, and expands them again.

#include "zlib.h"
#include "driver.h"

int main(int Argc, char **Argv) {
  for (int Repeats = start(Argc, Argv); Repeats > 0; --Repeats)
    for (int I = 3; I < Argc; ++I) {
      int Size = 0;
      unsigned char *Data = readAll(Argv[I], &Size);
      unsigned char *Packed = malloc(compressBound(Size));
      for (int Level = 1; Level <= 7; Level += 3) {
        uLongf PackedSize = compressBound(Size), PlainSize = Size;
        require(compress2(Packed, &PackedSize, Data, Size, Level) == Z_OK &&
                    uncompress(Data, &PlainSize, Packed, PackedSize) == Z_OK,
                "cannot compress the input");
        mix(crc32(0, Packed, PackedSize));
      }
      mixBytes(Data, Size);
      free(Packed);
      free(Data);
    }
  return finish();
}
