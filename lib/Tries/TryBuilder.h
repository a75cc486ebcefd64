//===- TryBuilder.h - Build candidates in the compiler ----------*- C++ -*-===//

#ifndef POSET_TRIES_TRYBUILDER_H
#define POSET_TRIES_TRYBUILDER_H

#include "Fork.h"
#include "Poset/Image/Image.h"
#include "Poset/Measure/Emit.h"
#include "Poset/Measure/FunctionIndex.h"
#include "Poset/Measure/ObjectSummary.h"
#include "Poset/Pipeline/Rehearsal.h"

namespace poset {

/// The object that the host would emit.
struct WholeObject {
  ObjectSummary Summary;
  Image Described;
  unsigned NumWarnings = 0;
};

/// Builds one module with many plans, each in a fork and without debug
/// information.
class TryBuilder {
public:
  /// The module's functions must carry their keys in \p Table. Without \p
  /// HostEmitsCode, the IR is all that reaches the code generator.
  TryBuilder(const Rehearsal &Stage, const FunctionIndex &Table,
             const SourceFacts &Source, bool HostEmitsCode)
      : Stage(Stage), Table(Table), Source(Source),
        HostEmitsCode(HostEmitsCode) {}

  llvm::Expected<WholeObject> buildWhole(ResolvedPlan R);
  /// If the early half is that of the last build, only the late half runs.
  llvm::Expected<std::vector<Part>> buildParts(ResolvedPlan R);

  /// Has \p R take the stock pipeline's inlining from the forks, and not work
  /// that out again.
  void shareStockInlining(ResolvedPlan &R) const;

private:
  /// The module where inlining ended.
  struct Midpoint {
    std::string Bitcode;
    std::vector<Part> Parts;
  };

  /// Runs \p R in a fork, and then \p Finish, if that is given. Keeps the
  /// midpoint.
  llvm::Expected<Reply>
  rehearse(ResolvedPlan R,
           llvm::function_ref<llvm::Expected<Reply>(Diagnostics &)> Finish);
  llvm::Expected<Reply> measureLateHalf(ResolvedPlan R) const;
  llvm::Expected<std::string> emit(llvm::Module &M,
                                   const Diagnostics &Reported) const;

  const Rehearsal &Stage;
  const FunctionIndex &Table;
  const SourceFacts &Source;
  bool HostEmitsCode;

  /// Zero until the first build has shown how long one takes.
  unsigned MaxSeconds = 0;
  std::optional<Phase> LastEarlyPart;
  Midpoint Last;
  std::optional<std::string> StockInlining;
  std::vector<Part> KnownForms;
};

} // namespace poset

#endif // POSET_TRIES_TRYBUILDER_H
