//===- Sections.h - The parts of a report -----------------------*- C++ -*-===//

#ifndef POSET_LIB_REPORT_SECTIONS_H
#define POSET_LIB_REPORT_SECTIONS_H

#include "Poset/Report/Record.h"

namespace poset {

// What was measured. These need a record with a verdict and with evidence.
Section beforeAndAfter(const Record &R);
Section warnings(const Record &R);
Section measuredEffects(const Record &R);
Section changedFunctions(const Record &R);
Section hotFunctions(const Record &R);
Section memory(const Record &R);
Section searchProgress(const Record &R);
Section evolution(const Record &R);
Section failures(const Record &R);

/// A row for each of \p Group that followed the thesis.
Section thesisFigures(llvm::ArrayRef<const Record *> Group);

// What the model holds.
Section ownChoices(const Model &M);
Section pipelineDiff(const Model &M);
Section functionEdits(const Record &R);
Section rules(const Model &M);
Section corpusEffects(const Model &M);
Section predictedEffects(const Record &R);
Section pairEffects(const Model &M);

} // namespace poset

#endif // POSET_LIB_REPORT_SECTIONS_H
