// Inserts, finds and erases random integer and string keys.

#include "driver.h"
#include <string>
#include <tsl/robin_map.h>

template <typename Key, typename Maker> static void churn(Maker MakeKey) {
  tsl::robin_map<Key, uint32_t> Map;
  for (uint32_t Step = 0; Step != 20000; ++Step) {
    Map[MakeKey()] += Step;
    if (auto It = Map.find(MakeKey()); It != Map.end())
      mix(It->second);
    if (Step % 4 == 0)
      mix(Map.erase(MakeKey()));
  }
  mix(Map.size());
}

// NOLINTNEXTLINE(bugprone-exception-escape): bad input may end the benchmark.
int main(int Argc, char **Argv) {
  for (int Repeats = start(Argc, Argv); Repeats > 0; --Repeats) {
    churn<uint32_t>([] { return nextRandom() % 16384 * 2654435761U >> 8; });
    churn<std::string>([] { return std::to_string(nextRandom() % 4096); });
  }
  return finish();
}
