//===- Memory.h - Where an image lies in memory -----------------*- C++ -*-===//

#ifndef POSET_TRIAL_MEMORY_H
#define POSET_TRIAL_MEMORY_H

#include "Poset/Support/JSON.h"
#include <map>

namespace poset {

/// A section that takes up memory.
struct SectionExtent {
  std::string Name;
  uint64_t Address = 0, Size = 0;
  /// Where its contents are stored, if it has any. Initialised data is copied
  /// from there to Address.
  std::optional<uint64_t> LoadAddress = std::nullopt;

  bool operator==(const SectionExtent &Other) const {
    return std::tie(Name, Address, Size, LoadAddress) ==
           std::tie(Other.Name, Other.Address, Other.Size, Other.LoadAddress);
  }
  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("address", Address)("size", Size)("load", LoadAddress);
  }
};

/// By how many bytes a linker says that each region overflows.
using Overflows = std::map<std::string, uint64_t>;

/// One of a linker script's MEMORY command.
struct MemoryRegion {
  std::string Name;
  uint64_t Origin = 0, Length = 0;
  /// What the user allows, which is no more than Length.
  uint64_t Budget = 0;

  /// From its origin to the end of the last of \p Sections, as a linker counts.
  /// It is over Length if they overflow, which is a guess unless it is \p
  /// Known.
  uint64_t bytesUsedBy(llvm::ArrayRef<SectionExtent> Sections,
                       const Overflows &Known) const;

  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("origin", Origin)("length", Length)("budget", Budget);
  }
};

struct StackUse {
  /// The chain of direct calls that takes the most stack, and how much.
  std::vector<std::string> Chain;
  uint64_t Bytes = 0;
  std::map<std::string, unsigned> Frames = {};
  /// What that figure leaves out: functions whose frames are not known, those
  /// that call through a pointer, and those that can call themselves.
  std::vector<std::string> Unknown = {}, Indirect = {}, Recursive = {};

  bool isLowerBound() const {
    return !Unknown.empty() || !Indirect.empty() || !Recursive.empty();
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("chain", Chain)("bytes", Bytes)("frames", Frames);
    Map("unknown_frames", Unknown)("indirect_calls", Indirect);
    Map("recursive", Recursive);
  }
};

/// An object that the linker took from a prebuilt static library.
struct LibraryMember {
  /// Such as "libgcc.a(_udivmoddi4.o)".
  std::string Name;
  uint64_t Bytes = 0;
  /// The program's function that needs it, and the library's that this calls on
  /// the way. Both are empty if no call leads to it.
  std::string Caller = "", Callee = "";

  bool operator==(const LibraryMember &Other) const {
    return Name == Other.Name;
  }
  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("bytes", Bytes)("caller", Caller)("callee", Callee);
  }
};

/// The memory that a program's main binary takes.
struct Footprint {
  std::vector<SectionExtent> Sections;
  std::optional<StackUse> Stack = std::nullopt;
  Overflows Overflowed = {};
  std::vector<LibraryMember> Libraries = {};

  uint64_t bytesIn(const MemoryRegion &R) const {
    return R.bytesUsedBy(Sections, Overflowed);
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("sections", Sections)("stack", Stack).optional("overflows", Overflowed);
    Map.optional("libraries", Libraries);
  }
};

struct MemoryUse {
  std::vector<MemoryRegion> Regions;
  Footprint Baseline = {}, Tuned = {};
  /// If not zero, what the user allows the deepest chain of calls.
  uint64_t StackBudget = 0;

  /// Whether there is more to say than the sizes of sections.
  bool isOfFirmware() const { return !Regions.empty() || Tuned.Stack; }
  /// The first budget that Tuned is over, in words, or the empty string.
  std::string findExcess() const;

  template <typename IO> void mapFields(IO &Map) {
    Map("regions", Regions)("baseline", Baseline)("tuned", Tuned);
    Map("stack_budget", StackBudget);
  }
};

} // namespace poset

#endif // POSET_TRIAL_MEMORY_H
