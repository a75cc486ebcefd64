//===- StandIn.cpp - Link clang's objects in place of others --------------===//

#include "StandIn.h"
#include "CommandLine.h"
#include "Poset/Capture/LinkerScript.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

static bool usesLTO(const Compilation &C) {
  return C.HasIR && any_of(C.Line, [](StringRef Flag) {
           return Flag.starts_with("-flto=");
         });
}

/// GNU ld passes over a library that comes before the objects which need it.
/// lld goes back to it, and may then take a function that a later object
/// defines.
static void moveObjectsBeforeLibraries(Command &Line) {
  Command Early, Late;
  for (const std::string &Word : Line) {
    StringRef Name = sys::path::filename(Word);
    bool IsObject =
        !StringRef(Word).starts_with("-") &&
        (Name.ends_with(".o") || Name.ends_with(".obj")) &&
        !Name.starts_with("crt") &&
        !is_contained({"-R", "--just-symbols"},
                      Late.empty() ? StringRef() : StringRef(Late.back()));
    bool StartsLibraries =
        StringRef(Word).starts_with("-l") || Word == "--start-group";
    (IsObject || (Late.empty() && !StartsLibraries) ? Early : Late)
        .push_back(Word);
  }
  append_range(Early, Late);
  Line = std::move(Early);
}

/// Has lld do \p L, and gives it what clang's driver would for \p Sample.
static Error linkWithLld(Link &L, const Compilation &Sample, bool WithLTO,
                         const BuildWrapping &Request, StringRef Kept) {
  Expected<std::string> Lld =
      askProgram({Request.Clang, "-print-prog-name=ld.lld"}, Kept);
  if (!Lld)
    return Lld.takeError();
  if (!L.isByLld()) {
    moveObjectsBeforeLibraries(L.Line);
    if (Error E = adaptScriptsToLld(L))
      return E;
  }
  L.adaptToLld(valueOf(Sample.Line, "-triple"));
  L.Line.front() = StringRef(*Lld).trim();
  if (!WithLTO)
    return Error::success();
  L.Line.push_back(Sample.level() == "O3" ? "-plugin-opt=O3"
                                          : "-plugin-opt=O2");
  if (StringRef CPU = valueOf(Sample.Line, "-target-cpu"); !CPU.empty())
    L.Line.push_back(("-plugin-opt=mcpu=" + CPU).str());
  if (StringRef ABI = valueOf(Sample.Line, "-meabi"); !ABI.empty())
    L.Line.push_back(("-plugin-opt=-meabi=" + ABI).str());
  return Error::success();
}

/// Adds the library that writes a profile, before those that it needs.
static Error addProfileRuntime(Link &L, const BuildWrapping &Request,
                               StringRef Kept) {
  Expected<std::string> Answer = askProgram(
      {Request.Clang, "-###", "-fprofile-generate", "/dev/null"}, Kept);
  if (!Answer)
    return Answer.takeError();
  for (const Command &Job : parseJobs(*Answer))
    for (const std::string &Word : Job)
      if (StringRef(Word).contains("clang_rt.profile"))
        L.Line.insert(find(L.Line, "-lgcc"),
                      {"-u__llvm_profile_runtime", Word});
  return Error::success();
}

/// On Arm, clang gives each function an entry in the unwind index, and GCC only
/// those that may throw. A script that has never needed a place for the index
/// could let it overlap the stored copy of the data.
static Error discardUnwindIndex(Link &L, StringRef Kept) {
  ScriptFacts Script(L);
  if (L.Sections.count(".ARM.exidx") || !Script.laysOutImage() ||
      any_of(Script.Words.keys(),
             [](StringRef Word) { return Word.contains(".ARM.exidx"); }))
    return Error::success();
  constexpr StringLiteral Name = "poset-unwind.ld";
  std::string Path = (Kept + "/" + Name).str();
  L.Inputs[L.originalPath(Name)] = Path;
  L.Line.insert(L.Line.end(), {"-T", Name.str()});
  return writeScratchFile(Path,
                          "SECTIONS { /DISCARD/ : { *(.ARM.exidx*) } }\n");
}

static Error giveSwitches(Project &P, const BuildWrapping &Request,
                          StringRef Kept) {
  auto Sample = find_if(P.Compilations, std::mem_fn(&Compilation::HasIR));
  if (Sample == P.Compilations.end())
    Sample = find_if(P.Compilations,
                     [](const Compilation &C) { return !C.Line.empty(); });
  if (Sample == P.Compilations.end())
    return Error::success();
  auto Has = [&](StringRef Prefix) {
    return any_of(Request.TwinFlags,
                  [&](StringRef Flag) { return Flag.starts_with(Prefix); });
  };
  bool Tries =
      any_of(concat<const std::string>(Request.TwinFlags, Request.ModelFlags),
             [](StringRef Flag) { return Flag.starts_with("-poset-tries="); });
  // The user's own LTO has its own linker already.
  bool WithLTO =
      any_of(P.Compilations, usesLTO) && (P.Trained.StandsIn || Has("-flto"));
  for (Intermediate &Part : P.Intermediates)
    if (WithLTO && !Part.isArchive() && !Part.Partial.IsWrapped)
      if (Error E = linkWithLld(Part.Partial, *Sample, WithLTO, Request, Kept))
        return E;
  Triple Target(valueOf(Sample->Line, "-triple"));
  for (Link &L : P.Links) {
    if (P.Trained.StandsIn && (Target.isARM() || Target.isThumb()))
      if (Error E = discardUnwindIndex(L, Kept))
        return E;
    // Clang's objects say that they need no executable stack, and GNU ld would
    // then warn of each of GCC's that does not.
    if (P.Trained.StandsIn && Target.getOS() == Triple::UnknownOS)
      L.Line.insert(L.Line.end(), {"-z", "noexecstack"});
    if (L.IsWrapped)
      continue;
    if (WithLTO || Has("-fuse-ld=lld"))
      if (Error E = linkWithLld(L, *Sample, WithLTO, Request, Kept))
        return E;
    if (Has("-fprofile-generate"))
      if (Error E = addProfileRuntime(L, Request, Kept))
        return E;
    append_range(L.Line, flagsForLinker(Request.TwinFlags));
    if (!P.Trained.Compiler.empty())
      append_range(L.Line, flagsForLinker(Request.ModelFlags));
    // Tries have their own way to load it, which only clang's driver takes.
    if (std::string Load = "--load-pass-plugin=" + pluginPath();
        Tries && L.isByLld() && any_of(P.Compilations, usesLTO) &&
        !is_contained(L.Line, Load))
      L.Line.push_back(std::move(Load));
  }
  return Error::success();
}

Error poset::settleCompilers(Project &P,
                             ArrayRef<const RecordedObject *> Recorded,
                             const BuildWrapping &Request, StringRef Kept) {
  // A build that takes our wrappers has its reasons for naming another compiler
  // for a few files.
  bool TakesWrappers = any_of(Recorded, [](const RecordedObject *Object) {
    return Object->Compiler.empty() && !Object->Bitcode.empty();
  });
  for (auto [C, Object] : zip(P.Compilations, Recorded)) {
    if (Object->Compiler.empty())
      continue;
    if (!TakesWrappers && (P.Trained.Compiler.empty() ||
                           (Object->StandsIn && !P.Trained.StandsIn))) {
      P.Trained.Compiler = Object->Compiler;
      P.Trained.StandsIn = Object->StandsIn;
    }
    C.WhyLeft = Object->WhyLeft.empty() ? Request.whyLeft(Object->Source)
                                        : Object->WhyLeft;
    C.HasIR = C.WhyLeft.empty() && !TakesWrappers;
    if (TakesWrappers || (Object->StandsIn && !Request.Left))
      C.Built = Object->Copy;
    else if (!C.HasIR)
      C.Built = Object->Spare;
    if (TakesWrappers)
      C.WhyLeft.clear();
  }
  P.IsByOtherCompiler = P.Trained.StandsIn && !Request.Left;
  P.HasTwins &= !P.IsByOtherCompiler;
  return P.IsByOtherCompiler ? Error::success()
                             : giveSwitches(P, Request, Kept);
}
