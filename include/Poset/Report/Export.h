//===- Export.h - Trials as a table -----------------------------*- C++ -*-===//

#ifndef POSET_REPORT_EXPORT_H
#define POSET_REPORT_EXPORT_H

#include "Poset/Store/TrialStore.h"

namespace poset {

/// The two files that `fit` reads.
struct ExportedTrials {
  std::string Table, Names;
};

ExportedTrials exportTrials(const TrialStore::Study &Study);

} // namespace poset

#endif // POSET_REPORT_EXPORT_H
