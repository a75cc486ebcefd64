//===- Profile.cpp - Find hot functions by sampling -----------------------===//

#include "Poset/Program/Profile.h"
#include "Poset/Support/Files.h"
#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace poset;

/// Addresses are written relative to one symbol, which undoes ASLR.
static constexpr StringLiteral Sampler = R"(
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>
static int File;
static void __poset_sample(int Signal, siginfo_t *Info, void *Context) {
  mcontext_t *Machine = &((ucontext_t *)Context)->uc_mcontext;
#ifdef __x86_64__
  uint64_t Offset = Machine->gregs[REG_RIP] - (uintptr_t)__poset_sample;
#else
  uint64_t Offset = Machine->pc - (uintptr_t)__poset_sample;
#endif
  int Saved = errno;
  write(File, &Offset, sizeof Offset);
  errno = Saved;
}
__attribute__((constructor)) static void start(void) {
  File = open(Path, O_WRONLY | O_APPEND | O_CLOEXEC);
  struct sigaction Action = {.sa_sigaction = __poset_sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGPROF, &Action, 0);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1}}, 0);
}
)";

std::string poset::samplerSource(StringRef SamplesPath) {
  std::string Source;
  raw_string_ostream OS(Source);
  OS << "static const char Path[] = \"";
  OS.write_escaped(SamplesPath) << "\";" << Sampler;
  return Source;
}

namespace {
struct SampledFunction {
  StringRef Name;
  uint64_t Size;

  size_t Samples = 0;
};
} // namespace

Expected<HotFunctions> poset::findHotFunctions(const Program &P,
                                               StringRef Directory,
                                               StringRef Samples) {
  Expected<std::string> Listed = readFile(replaceablePath(Directory));
  if (!Listed)
    return Listed.takeError();
  StringSet<> Replaceable;
  for (StringRef Name : split(*Listed, '\n'))
    Replaceable.insert(Name);
  std::string Binary = binaryPath(Directory);
  auto File = object::ObjectFile::createObjectFile(Binary);
  if (!File)
    return createFileError(Binary, File.takeError());
  std::map<uint64_t, SampledFunction> ByAddress;
  uint64_t Anchor = 0;
  for (object::ELFSymbolRef Symbol : File->getBinary()->symbols()) {
    StringRef Name = cantFail(Symbol.getName());
    uint64_t Address = cantFail(Symbol.getValue());
    if (Name == "__poset_sample")
      Anchor = Address;
    if (Symbol.getELFType() == ELF::STT_FUNC && Symbol.getSize())
      ByAddress[Address] = {Name, Symbol.getSize()};
  }

  size_t Total = 0;
  for (; Samples.size() >= BytesPerSample;
       Samples = Samples.drop_front(BytesPerSample)) {
    uint64_t Address =
        Anchor + support::endian::read64(Samples.data(), endianness::native);
    auto It = ByAddress.upper_bound(Address);
    if (It == ByAddress.begin())
      continue;
    auto &[Start, F] = *--It;
    if (Address - Start < F.Size) {
      ++F.Samples;
      ++Total;
    }
  }

  auto Ranked = to_vector(make_second_range(ByAddress));
  sort(Ranked, [](const SampledFunction &A, const SampledFunction &B) {
    return std::tie(B.Samples, A.Name) < std::tie(A.Samples, B.Name);
  });
  constexpr size_t MinSamples = 30;
  constexpr double WantedShare = 0.93, MinShare = 0.6;
  HotFunctions Hot;
  double Share = 0;
  for (const SampledFunction &F : Ranked) {
    if (!F.Samples || Share >= WantedShare)
      break;
    if (!Replaceable.contains(F.Name) || !json::isUTF8(F.Name))
      continue;
    Share += static_cast<double>(F.Samples) / static_cast<double>(Total);
    Hot.Symbols.push_back(F.Name.str());
    Hot.Keys.push_back(originalKey(F.Name, P));
  }
  return Total >= MinSamples && Share >= MinShare ? Hot : HotFunctions();
}
