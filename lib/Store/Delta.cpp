//===- Delta.cpp - A text, as its difference from another -----------------===//

#include "Delta.h"
#include "Poset/Support/Files.h"
#include <zstd.h>

using namespace llvm;
using namespace poset;

/// \p Bytes, cut to the \p Result of the call that filled it.
static Expected<std::string> finish(std::string Bytes, size_t Result) {
  if (ZSTD_isError(Result))
    return createStringError(ZSTD_getErrorName(Result));
  Bytes.resize(Result);
  return Bytes;
}

Expected<std::string> poset::encodeDelta(StringRef Text, StringRef Base) {
  // From here on, matches are sought in all of a base of some megabytes.
  constexpr int Level = 9;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx *)> Context(ZSTD_createCCtx(),
                                                              ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(Context.get(), ZSTD_c_compressionLevel, Level);
  ZSTD_CCtx_setParameter(Context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_refPrefix(Context.get(), Base.data(), Base.size());
  std::string Delta(ZSTD_compressBound(Text.size()), 0);
  size_t Size = ZSTD_compress2(Context.get(), Delta.data(), Delta.size(),
                               Text.data(), Text.size());
  return finish(std::move(Delta), Size);
}

Expected<std::string> poset::decodeDelta(StringRef Delta, StringRef Base) {
  constexpr uint64_t MaxBytes = 256 << 20;
  uint64_t Declared = ZSTD_getFrameContentSize(Delta.data(), Delta.size());
  if (Declared > MaxBytes)
    return createStringError("a compressed plan has no valid size");
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx *)> Context(ZSTD_createDCtx(),
                                                              ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(Context.get(), Base.data(), Base.size());
  std::string Text(Declared, 0);
  size_t Size = ZSTD_decompressDCtx(Context.get(), Text.data(), Text.size(),
                                    Delta.data(), Delta.size());
  return finish(std::move(Text), Size);
}
