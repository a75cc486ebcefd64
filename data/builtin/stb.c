// The C half of the workload that builtin:speed is trained on. None of these
// libraries is in the benchmark.

#include "../bench/driver.h"

#define STB_C_LEXER_IMPLEMENTATION
#define STB_DS_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#define STB_HEXWAVE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#define STBDS_NO_SHORT_NAMES
#define STB_DXT_STATIC
#define STB_HEXWAVE_STATIC
#define STB_SPRINTF_STATIC
#define STBRP_STATIC
#include <stb/stb_c_lexer.h>
#include <stb/stb_ds.h>
#include <stb/stb_dxt.h>
#include <stb/stb_hexwave.h>
#include <stb/stb_perlin.h>
#include <stb/stb_rect_pack.h>
#include <stb/stb_sprintf.h>

static char Text[1 << 19];

static int format(void) {
  int Size = 0;
  for (int I = 0; I != 12000; ++I)
    Size += stbsp_sprintf(Text + Size, "v%x = f(%d, \"%s\") * %g;\n",
                          nextRandom() % 4096, nextRandom() % 999,
                          &"abcdef"[nextRandom() % 6], nextRandom() / 65536.0);
  mixBytes(Text, Size);
  return Size;
}

static void lex(int Size) {
  char Store[256];
  stb_lexer Lexer;
  stb_c_lexer_init(&Lexer, Text, Text + Size, Store, sizeof Store);
  while (stb_c_lexer_get_token(&Lexer))
    mix(Lexer.token);
}

static void hash(void) {
  struct {
    uint32_t key, value; // NOLINT(readability-identifier-naming)
  } *Map = 0;
  for (uint32_t I = 0; I != 50000; ++I) {
    uint32_t Key = nextRandom() % 8192, Wanted = nextRandom() % 8192;
    stbds_hmput(Map, Key, I);
    mix(stbds_hmget(Map, Wanted));
  }
  stbds_hmfree(Map);
}

static void compress(void) {
  for (int I = 0; I != 4000; ++I) {
    unsigned char Pixels[64], Block[16];
    for (uint32_t J = 0, Base = nextRandom(); J != 64; ++J)
      Pixels[J] = (Base >> J % 4 * 8) % 200 + nextRandom() % 48;
    stb_compress_dxt_block(Block, Pixels, 1, STB_DXT_HIGHQUAL);
    mixBytes(Block, sizeof Block);
  }
}

static void synthesize(void) {
  static float Samples[4096];
  HexWave Wave;
  hexwave_init(32, 16, 0);
  hexwave_create(&Wave, 1, 0.3F, 0.5F, 0.2F);
  for (int I = 0; I != 80; ++I)
    hexwave_generate_samples(Samples, 4096, &Wave, (float)(I + 1) / 2000);
  mixBytes(Samples, sizeof Samples);
}

static void shade(void) {
  for (int I = 0; I != 25000; ++I) {
    float X = (float)I / 97, Y = (float)(I % 160) / 31;
    mix((int)(1000 * stb_perlin_fbm_noise3(X, Y, 0.5F, 2, 0.5F, 5)));
  }
}

static void pack(void) {
  static stbrp_node Nodes[1024];
  static stbrp_rect Boxes[2500];
  stbrp_context Context;
  stbrp_init_target(&Context, 1024, 1024, Nodes, 1024);
  for (int I = 0; I != 2500; ++I)
    Boxes[I] = (stbrp_rect){I, 2 + nextRandom() % 30, 2 + nextRandom() % 30};
  stbrp_pack_rects(&Context, Boxes, 2500);
  for (int I = 0; I != 2500; ++I)
    mix(Boxes[I].x + Boxes[I].y);
}

uint64_t useStandardLibrary(void);

int main(void) {
  lex(format());
  hash();
  compress();
  synthesize();
  shade();
  pack();
  mix(useStandardLibrary());
  return finish();
}
