//===- Descriptor.h - An owned file descriptor ------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_DESCRIPTOR_H
#define POSET_SUPPORT_DESCRIPTOR_H

#include <unistd.h>
#include <utility>

namespace poset {

class Descriptor {
public:
  explicit Descriptor(int FD = -1) : FD(FD) {}
  Descriptor(Descriptor &&Other) noexcept : FD(std::exchange(Other.FD, -1)) {}
  Descriptor &operator=(Descriptor &&Other) noexcept {
    std::swap(FD, Other.FD);
    return *this;
  }
  ~Descriptor() { reset(); }

  int get() const { return FD; }
  explicit operator bool() const { return FD >= 0; }
  void reset() {
    if (FD >= 0)
      close(std::exchange(FD, -1));
  }

private:
  int FD;
};

} // namespace poset

#endif // POSET_SUPPORT_DESCRIPTOR_H
