//===- PartMeter.h - The size of each function ------------------*- C++ -*-===//

#ifndef POSET_MEASURE_PARTMETER_H
#define POSET_MEASURE_PARTMETER_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Trial/Artifact.h"
#include "llvm/ADT/StringMap.h"

namespace poset {

struct MeasuredParts {
  std::vector<Part> Parts;
  /// The figures that hold wherever a function has the same IR and settings.
  /// The symbol of each is a digest of those.
  std::vector<Part> Forms;

  template <typename IO> void mapFields(IO &Map) {
    Map("parts", Parts)("forms", Forms);
  }
};

/// Measures the functions of one module, without generating code for a form of
/// a function that has been measured before.
class PartMeter {
public:
  /// \p Parts are those of the module where inlining ended. \p KnownForms must
  /// outlive this.
  PartMeter(std::vector<Part> Parts, llvm::ArrayRef<Part> KnownForms);

  /// Readies the module, which \p R has optimised, for the code generator.
  void prepare(llvm::Module &Optimized, const ResolvedPlan &R);
  /// Reads the \p Object and the \p Frames that came of that. With \p IsLinked,
  /// it leaves out the bytes that a linker would save.
  llvm::Expected<MeasuredParts> read(llvm::StringRef Object,
                                     std::map<std::string, unsigned> Frames,
                                     bool IsLinked) const;

private:
  std::vector<Part> Parts;
  llvm::StringMap<const Part *> Known;
  /// For each part. A digest is empty if the code depends on other functions.
  std::vector<std::string> Digests;
  std::vector<unsigned> LookupTableBytes;
};

/// \p R without its edits that follow inlining.
ResolvedPlan earlyPartOf(ResolvedPlan R);

} // namespace poset

#endif // POSET_MEASURE_PARTMETER_H
