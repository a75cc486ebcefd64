//===- Decoder.h - Instructions, in a form for all targets ------*- C++ -*-===//

#ifndef POSET_IMAGE_DECODER_H
#define POSET_IMAGE_DECODER_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Object/ObjectFile.h"
#include <map>
#include <memory>

namespace poset {

/// One instruction as the assembler writes it, with the destination first. The
/// text changes less between versions of LLVM than the opcodes do.
struct Step {
  enum Flow : uint8_t { Plain, Call, Jump, Return, Trap };

  uint64_t Address = 0, Size = 0;
  Flow Does = Plain;
  bool IsConditional = false, Stores = false;
  /// Where a direct call or jump goes or, if that is outside the file, its
  /// name.
  std::optional<uint64_t> Target;
  std::string Callee;
  /// The linker has it go there by way of a veneer.
  bool HasVeneer = false;
  std::string Mnemonic;
  llvm::SmallVector<std::string, 3> Operands;

  uint64_t end() const { return Address + Size; }
  llvm::StringRef operand(size_t Index) const {
    return Index < Operands.size() ? llvm::StringRef(Operands[Index]) : "";
  }
  bool is(std::initializer_list<llvm::StringRef> Mnemonics) const {
    return llvm::is_contained(Mnemonics, Mnemonic);
  }
};

class Decoder {
public:
  /// \p Object's attributes say which instructions there are.
  Decoder(const llvm::object::ObjectFile &Object, const llvm::Triple &Target);
  ~Decoder();

  /// False for targets other than x86, Arm, AArch64 and RISC-V.
  bool works() const { return !Modes.empty(); }

  /// Adds the instructions of \p Bytes, which are at \p Address. \p Mode is the
  /// letter of their mapping symbol, such as 't' for Thumb.
  void decode(char Mode, llvm::ArrayRef<uint8_t> Bytes, uint64_t Address,
              std::vector<Step> &Steps) const;

private:
  struct Tools;

  llvm::Triple Target;
  std::map<char, std::unique_ptr<Tools>> Modes;
};

} // namespace poset

#endif // POSET_IMAGE_DECODER_H
