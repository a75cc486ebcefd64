// Prints a cost of 100000 if a profile has the indirect call inlined, and
// otherwise ten times that.

#include <stdio.h>

static long Cost;
static void constant(int Step) { Cost += __builtin_constant_p(Step) ? 1 : 10; }
static void variable(int Step) { Cost += Step; }
void (*Handlers[2])(int) = {constant, variable};

__attribute__((noinline)) static void hot(void (*Handler)(int), int Count) {
  // A test adds a statement here.
  for (int I = 0; I < Count; ++I)
    Handler(3);
}

int main(int Argc, char **Argv) {
  (void)Argv;
  hot(Handlers[Argc > 5], 100000 * Argc);
  printf("done\n%ld\n", Cost);
}
