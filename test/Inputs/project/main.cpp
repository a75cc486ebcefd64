// C++ over a static library, a shared one, assembly and a generated source.
#include <cstdio>
#include <cstdlib>

extern "C" {
unsigned mix(unsigned State, int Rounds);
unsigned spread(unsigned State, int Rounds);
unsigned seed();
extern const unsigned char Tag[];
}

int main(int Argc, char **Argv) {
  int Mixes = Argc > 1 ? std::atoi(Argv[1]) : 100;
  int Spreads = Argc > 2 ? std::atoi(Argv[2]) : 100;
  std::printf("%u\n", spread(mix(seed() + Tag[0], Mixes), Spreads));
}
