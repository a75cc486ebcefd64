//===- Printable.h - Keep the user's text from acting -----------*- C++ -*-===//

#ifndef POSET_REPORT_PRINTABLE_H
#define POSET_REPORT_PRINTABLE_H

#include "llvm/ADT/StringRef.h"

namespace poset {

/// \p Text with an escape in place of whatever a terminal would obey or hide:
/// control characters, direction marks and bytes that are not UTF-8.
std::string printableLine(llvm::StringRef Text);

/// The same, but keeps line breaks and tabs.
std::string printable(llvm::StringRef Text);

} // namespace poset

#endif // POSET_REPORT_PRINTABLE_H
