"""generate.py FUNCTIONS FILES DIRECTORY: writes a C program of that size."""

import random
import sys
from pathlib import Path

STATEMENTS = [
    "for (unsigned i = 0; i < x % {0}; ++i) t[i] += y * {1};",
    "if (t[{0}] > x) y += t[{1}]; else t[{1}] ^= y;",
    "switch (x & 3) {{ case 0: y *= {0}; break; case 1: t[{1}] = y; }}",
    "y = y > {0} ? y / {1} : t[x & 63] + {1};",
    "while (y % {0} && y > {1}) t[y & 63]++, y /= 2;",
]


def generate(functions: int, files: int, directory: Path) -> None:
    rng = random.Random(0)
    directory.mkdir(parents=True, exist_ok=True)
    names = [f"function_{number}" for number in range(functions)]
    for file in range(files):
        with (directory / f"part{file}.c").open("w") as out:
            for name in names[file::files]:
                print(f"unsigned {name}(unsigned *t, unsigned x, unsigned y)",
                      "{", file=out)
                for statement in rng.sample(STATEMENTS, 2):
                    print(" ", statement.format(*rng.sample(range(2, 64), 2)),
                          file=out)
                print("  return y;\n}", file=out)
    (directory / "main.c").write_text(f"""#include <stdio.h>
typedef unsigned step(unsigned *, unsigned, unsigned);
step {", ".join(names)};
static step *const steps[] = {{{", ".join(names)}}};
static unsigned run(void) {{
  unsigned t[64] = {{0}}, sum = 0;
  for (unsigned i = 0; i < 4 * {functions}; ++i)
    sum += steps[i / 4](t, i * 7, sum + i);
  return sum;
}}
int main(void) {{ printf("%u\\n", run()); }}
""")


if __name__ == "__main__":
    generate(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
