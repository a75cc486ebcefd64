// Parses a file of numbers, one a line, as doubles and as floats.

#include "driver.h"
#include <fast_float/fast_float.h>

template <typename Number>
static void parseAll(const char *Next, const char *End) {
  while (Next < End) {
    Number Value = 0;
    Next = fast_float::from_chars(Next, End, Value).ptr + 1;
    mixBytes(&Value, sizeof(Value));
  }
}

int main(int Argc, char **Argv) {
  int Repeats = start(Argc, Argv), Size = 0;
  char *Text = reinterpret_cast<char *>(readAll(Argv[3], &Size));
  for (; Repeats > 0; --Repeats) {
    parseAll<double>(Text, Text + Size);
    parseAll<float>(Text, Text + Size);
  }
  free(Text);
  return finish();
}
