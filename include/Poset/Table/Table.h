//===- Table.h - Data sets as CSV -------------------------------*- C++ -*-===//

#ifndef POSET_TABLE_TABLE_H
#define POSET_TABLE_TABLE_H

#include "Poset/Learn/Fit.h"
#include "Poset/Order/Domain.h"
#include "llvm/Support/Error.h"

namespace poset {

/// Reads distinct names, one on each line.
llvm::Expected<std::vector<std::string>> readNames(llvm::StringRef Path);

/// Reads the columns "ordering" and "value". Slots are indices into \p Names.
llvm::Expected<std::vector<Sample>> readTable(llvm::StringRef Path,
                                              llvm::ArrayRef<std::string> Names,
                                              const Domain &Elements);

/// One line of CSV, in which no cell is a formula to a spreadsheet.
std::string tableLine(llvm::ArrayRef<std::string> Cells);

} // namespace poset

#endif // POSET_TABLE_TABLE_H
