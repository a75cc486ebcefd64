// The C++ standard library: containers and algorithms.

#include "../bench/driver.h"

#include <algorithm>
#include <bitset>
#include <charconv>
#include <deque>
#include <map>
#include <numeric>
#include <queue>
#include <random>
#include <string>
#include <vector>

static void order() {
  std::vector<uint32_t> Values(16000);
  std::generate(Values.begin(), Values.end(), nextRandom);
  std::priority_queue<uint32_t> Heap(Values.begin(), Values.begin() + 6000);
  for (; !Heap.empty(); Heap.pop())
    mix(Heap.top());
  std::sort(Values.begin(), Values.end());
  for (int I = 0; I != 10000; ++I)
    mix(std::lower_bound(Values.begin(), Values.end(), nextRandom()) -
        Values.begin());
}

static void count() {
  std::map<std::string, unsigned> Counts;
  std::deque<std::string> Window;
  for (int I = 0; I != 5000; ++I) {
    char Digits[16];
    char *End = std::to_chars(Digits, Digits + 16, nextRandom() % 900).ptr;
    mix(++Counts[Window.emplace_back(Digits, End)]);
    if (Window.size() > 500) {
      --Counts[Window.front()];
      Window.pop_front();
    }
  }
}

static void accumulate() {
  std::mt19937 Generator(nextRandom());
  std::uniform_int_distribution<int16_t> Draw(-999, 999);
  std::vector<int16_t> Signal(4096), Filter(256);
  std::bitset<4096> Sums(1);
  for (int Round = 0; Round != 10; ++Round) {
    for (std::vector<int16_t> *Part : {&Signal, &Filter})
      std::generate(Part->begin(), Part->end(),
                    [&] { return Draw(Generator); });
    for (auto It = Signal.begin(); It != Signal.end() - 256; ++It) {
      mix(std::inner_product(Filter.begin(), Filter.end(), It, 0));
      if (*It > 500)
        Sums ^= Sums << (*It - 500);
    }
  }
  mix(Sums.count());
}

extern "C" uint64_t standard() {
  order();
  count();
  accumulate();
  return Checksum;
}
