//===- Clock.h - Time that a test can script --------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_CLOCK_H
#define POSET_SUPPORT_CLOCK_H

#include <chrono>
#include <functional>

namespace poset {

/// Gives the seconds since some fixed moment.
using Clock = std::function<double()>;

inline double steadySeconds() {
  using namespace std::chrono;
  return duration<double>(steady_clock::now().time_since_epoch()).count();
}

} // namespace poset

#endif // POSET_SUPPORT_CLOCK_H
