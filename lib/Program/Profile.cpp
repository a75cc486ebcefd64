//===- Profile.cpp - Find hot functions by sampling -----------------------===//

#include "Poset/Program/Profile.h"
#include "Poset/Program/LinkMap.h"
#include "Poset/Support/Files.h"
#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

/// A sample is the index of a link, above an address as that link has it.
static constexpr unsigned AddressBits = 48;

static constexpr StringLiteral Sampler = R"(
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { Count = sizeof Names / sizeof *Names };
static struct { uintptr_t Bias, Begin, End; } Code[Count];
static int File;

static void sample(int Signal, siginfo_t *Info, void *Context) {
  mcontext_t *Machine = &((ucontext_t *)Context)->uc_mcontext;
#ifdef __x86_64__
  uintptr_t At = Machine->gregs[REG_RIP];
#else
  uintptr_t At = Machine->pc;
#endif
  int Saved = errno;
  for (uint64_t I = 0; I != Count; ++I)
    if (At >= Code[I].Begin && At < Code[I].End)
      write(File, &(uint64_t){I << AddressBits | (At - Code[I].Bias)}, 8);
  errno = Saved;
}

static int locate(struct dl_phdr_info *Object, size_t Size, void *Unused) {
  const char *Name = strrchr(Object->dlpi_name, '/');
  for (int S = 0; S != Object->dlpi_phnum; ++S) {
    const ElfW(Phdr) *Segment = &Object->dlpi_phdr[S];
    uintptr_t Begin = Object->dlpi_addr + Segment->p_vaddr;
    uintptr_t End = Begin + Segment->p_memsz, Self = (uintptr_t)sample;
    if (Segment->p_type != PT_LOAD || !(Segment->p_flags & PF_X))
      continue;
    for (int I = 0; I != Count; ++I)
      if (I ? Name && !strcmp(Name + 1, Names[I]) : Self >= Begin && Self < End)
        Code[I] = (__typeof__(*Code)){Object->dlpi_addr, Begin, End};
  }
  return 0;
}

__attribute__((constructor)) static void start(void) {
  const char *Path = getenv("POSET_SAMPLES");
  File = Path ? open(Path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  dl_iterate_phdr(locate, 0);
  struct sigaction Action = {.sa_sigaction = sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGPROF, &Action, 0);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1}}, 0);
}

// A library may be unloaded.
__attribute__((destructor)) static void stop(void) { signal(SIGPROF, SIG_IGN); }
)";

std::string poset::samplerSource(const Program &P) {
  std::string Source;
  raw_string_ostream OS(Source);
  OS << "enum { AddressBits = " << AddressBits << " };\n"
     << "static const char *const Names[] = {";
  for (const Link &L : P.Links)
    (OS << '"').write_escaped(sys::path::filename(L.Output)) << "\",";
  OS << "};" << Sampler;
  return Source;
}

namespace {
struct SampledFunction {
  std::string Name;
  uint64_t Size;

  size_t Samples = 0;
};
} // namespace

Expected<HotFunctions> poset::findHotFunctions(const Program &P,
                                               StringRef Directory,
                                               ArrayRef<uint64_t> Samples) {
  Expected<std::string> Listed = readFile(replaceablePath(Directory));
  if (!Listed)
    return Listed.takeError();
  StringSet<> Replaceable;
  for (StringRef Name : split(*Listed, '\n'))
    Replaceable.insert(Name);
  std::map<uint64_t, SampledFunction> ByAddress;
  for (auto [Index, L] : enumerate(P.Links)) {
    std::string Binary = within(Directory, L.Output);
    auto File = object::ObjectFile::createObjectFile(Binary);
    if (!File)
      return createFileError(Binary, File.takeError());
    for (object::ELFSymbolRef Symbol : File->getBinary()->symbols())
      if (Symbol.getELFType() == ELF::STT_FUNC && Symbol.getSize())
        ByAddress[Index << AddressBits | cantFail(Symbol.getValue())] = {
            cantFail(Symbol.getName()).str(), Symbol.getSize()};
  }

  size_t Total = 0;
  for (uint64_t Address : Samples) {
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

  constexpr double WantedShare = 0.93, MinShare = 0.6;
  HotFunctions Hot;
  double Share = 0;
  for (const SampledFunction &F : Ranked) {
    if (!F.Samples || Share >= WantedShare)
      break;
    if (!Replaceable.contains(F.Name) || !json::isUTF8(F.Name))
      continue;
    Share += static_cast<double>(F.Samples) / static_cast<double>(Total);
    Hot.Symbols.push_back(F.Name);
    Hot.Keys.push_back(originalKey(F.Name, P));
  }
  return Total >= MinSamples && Share >= MinShare ? Hot : HotFunctions();
}

Expected<StringMap<uint64_t>> poset::weighInputs(const Program &P,
                                                 StringRef Directory,
                                                 ArrayRef<uint64_t> Samples) {
  std::vector<uint64_t> Sorted = Samples.vec();
  sort(Sorted);
  StringMap<uint64_t> Weights;
  for (auto [Index, L] : enumerate(P.Links)) {
    auto Placed =
        readLinkMap(mapPath(Directory, Index), within(Directory, L.Output));
    if (!Placed)
      return Placed.takeError();
    for (const Placement &Part : *Placed) {
      uint64_t Begin = Index << AddressBits | Part.Address;
      Weights[Part.Origin] += Sorted.empty()
                                  ? Part.Size
                                  : lower_bound(Sorted, Begin + Part.Size) -
                                        lower_bound(Sorted, Begin);
    }
  }
  return Weights;
}
