//===- CarryOver.h - Move a plan to a new vocabulary ------------*- C++ -*-===//

#ifndef POSET_PIPELINE_CARRYOVER_H
#define POSET_PIPELINE_CARRYOVER_H

#include "Poset/Model/Plan.h"
#include "Poset/Spectrum/Effects.h"

namespace poset {

/// Makes the edits of \p P, which is in the words of \p From, to the reference
/// of \p To. Leaves out those that \p To has no name for, and those of the
/// passes and parameters in \p Excluded.
Phase carryOver(const Phase &P, const Vocabulary &From, const Vocabulary &To,
                llvm::ArrayRef<std::string> Excluded = {});

/// The same for rules.
std::vector<Rule> carryOver(llvm::ArrayRef<Rule> Rules, const Vocabulary &From,
                            const Vocabulary &To,
                            llvm::ArrayRef<std::string> Excluded = {});

/// The same for effects. Only those that \p To has no name for are left out.
Effects carryOver(const Effects &Learnt, const Vocabulary &From,
                  const Vocabulary &To);

} // namespace poset

#endif // POSET_PIPELINE_CARRYOVER_H
