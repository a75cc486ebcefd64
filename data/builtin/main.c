// The corpus of builtin:speed. Each file is a workload, which runs by its name.

#include "../bench/driver.h"

// clang-format off
#define WORKLOADS(X)                                                           \
  X(geometry) X(image) X(machine) X(markup) X(neighbours) X(protocol)          \
  X(records) X(standard) X(tables) X(tokens) X(values)
// clang-format on

int main(int Argc, char **Argv) {
  require(Argc == 2, "usage: WORKLOAD");
#define RUN(Name)                                                              \
  uint64_t Name(void);                                                         \
  if (!strcmp(Argv[1], #Name))                                                 \
    mix(Name());
  WORKLOADS(RUN)
  require(Checksum != 0, "no such workload");
  return finish();
}
