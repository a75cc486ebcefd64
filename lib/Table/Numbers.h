//===- Numbers.h - A column of numbers, in either notation ------*- C++ -*-===//

#ifndef POSET_LIB_TABLE_NUMBERS_H
#define POSET_LIB_TABLE_NUMBERS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace poset {

struct NumberCell {
  std::string Text;
  size_t Line;
};

/// Reads all of \p Cells with a decimal point, or all with a decimal comma. If
/// both work and they differ, only \p UsualMark will do, as a decimal mark.
llvm::Expected<std::vector<double>>
readNumbers(llvm::ArrayRef<NumberCell> Cells, char UsualMark);

} // namespace poset

#endif // POSET_LIB_TABLE_NUMBERS_H
