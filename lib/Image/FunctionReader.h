//===- FunctionReader.h - What a function's instructions do -----*- C++ -*-===//

#ifndef POSET_IMAGE_FUNCTIONREADER_H
#define POSET_IMAGE_FUNCTIONREADER_H

#include "Poset/Image/Image.h"
#include "Registers.h"

namespace poset {

/// What a FunctionReader needs to know of the rest of the file.
class CodeContext {
public:
  virtual ~CodeContext() = default;

  /// The function that has \p Address in it. Its name is empty if there is
  /// none.
  virtual ImageCall functionAt(uint64_t Address) const = 0;
  /// The instructions of \p Callee if the machine outliner made it, and
  /// otherwise none.
  virtual llvm::ArrayRef<Step> outlinedSteps(const ImageCall &Callee) const = 0;
  virtual std::optional<uint64_t> wordAt(uint64_t Address) const = 0;
  virtual bool isThumbAt(uint64_t Address) const = 0;
};

/// Follows every path through \p Steps, the instructions of one function, and
/// fills in all of \p Code but its references to data.
void readFunction(llvm::ArrayRef<Step> Steps, const llvm::Triple &Target,
                  const CodeContext &Context, FunctionCode &Code);

} // namespace poset

#endif // POSET_IMAGE_FUNCTIONREADER_H
