//===- CSV.h - Rows of cells ------------------------------------*- C++ -*-===//

#ifndef POSET_LIB_TABLE_CSV_H
#define POSET_LIB_TABLE_CSV_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace poset {

/// Such as "line 3: ...".
llvm::Error errorAt(size_t Line, const llvm::Twine &Message);

/// Gets a row that is not blank, and the number of the line that it starts on.
using RowVisitor =
    llvm::function_ref<llvm::Error(llvm::ArrayRef<std::string>, size_t)>;

/// Removes the first line from \p Text, and returns it with its end.
llvm::StringRef takeLine(llvm::StringRef &Text);

/// \p Text starts at \p FirstLine. Cells are trimmed.
llvm::Error forEachRow(llvm::StringRef Text, char Separator, size_t FirstLine,
                       RowVisitor Visit);

/// \p Cell without what tableLine() puts before a formula.
llvm::StringRef unguarded(llvm::StringRef Cell);

struct NumberCell {
  std::string Text;
  size_t Line;
};

/// Reads all of \p Cells with a decimal point, or all with a decimal comma. If
/// both work and they differ, only \p UsualMark will do, as a decimal mark.
llvm::Expected<std::vector<double>>
readNumbers(llvm::ArrayRef<NumberCell> Cells, char UsualMark);

} // namespace poset

#endif // POSET_LIB_TABLE_CSV_H
