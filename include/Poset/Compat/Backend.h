//===- Backend.h - Code generation in each version --------------*- C++ -*-===//

#ifndef POSET_COMPAT_BACKEND_H
#define POSET_COMPAT_BACKEND_H

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Target/TargetMachine.h"

#if LLVM_VERSION_MAJOR >= 19
#include "llvm/IR/StructuralHash.h"
#else
#include "Poset/Pipeline/Drift.h"
#endif

namespace poset::compat {

#if LLVM_VERSION_MAJOR >= 19
using llvm::CodeGenOptLevel;
constexpr auto ObjectFile = llvm::CodeGenFileType::ObjectFile;
constexpr auto WithSymbolTable = llvm::SymtabWritingMode::NormalSymtab;

inline std::string hashOptimized(const llvm::Function &F) {
  return std::to_string(StructuralHash(F, /*DetailedHash=*/true));
}
#else
using CodeGenOptLevel = llvm::CodeGenOpt::Level;
constexpr auto ObjectFile = llvm::CGFT_ObjectFile;
constexpr bool WithSymbolTable = true;

inline std::string hashOptimized(const llvm::Function &F) {
  return hashFunction(F);
}
#endif

/// Has clang verify the optimised IR, if it can be asked to.
inline std::vector<std::string> verifyFlags() {
  return {SINCE(19, "-fverify-intermediate-code")};
}

inline void addLibmvec(llvm::TargetLibraryInfoImpl &Libraries,
                       const llvm::Triple &Target) {
  Libraries.addVectorizableFunctionsFromVecLib(
      BEFORE(22, llvm::TargetLibraryInfoImpl::LIBMVEC_X86)
          SINCE(22, llvm::VectorLibrary::LIBMVEC),
      Target);
}

inline void relaxRelocations(llvm::TargetOptions &Options, bool Relax) {
  BEFORE(19, Options.RelaxELFRelocations = Relax);
  SINCE(19, Options.MCOptions.X86RelaxRelocations = Relax);
}

} // namespace poset::compat

#endif // POSET_COMPAT_BACKEND_H
