// Everything here fails to compile, link or run unless some pass lowers it.

#include <coroutine>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {
// NOLINTBEGIN(readability-identifier-naming): the language fixes these names.
struct Generator {
  struct promise_type {
    int Value;
    Generator get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int Next) {
      Value = Next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle Running;
};
// NOLINTEND(readability-identifier-naming)
} // namespace

static Generator squares(int Count) {
  for (int I = 1; I <= Count; ++I)
    co_yield I *I;
}

extern inline __attribute__((always_inline, gnu_inline)) int twice(int X) {
  return 2 * X;
}

static inline __attribute__((always_inline)) void mention(int Constant) {
  asm volatile("" : : "i"(Constant));
}

int main() {
  std::vector<int> Seen;
  Generator Source = squares(4);
  for (Source.Running(); !Source.Running.done(); Source.Running())
    Seen.push_back(twice(Source.Running.promise().Value));
  Source.Running.destroy();
  mention(7);
  try {
    std::printf("%d\n", Seen.at(4));
  } catch (const std::out_of_range &) {
    std::printf("last %d\n", Seen.back());
  }
}
