//===- Staleness.cpp - What no longer fits a model ------------------------===//

#include "Poset/Capture/Driver.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Drift.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include <set>

using namespace llvm;
using namespace poset;

void poset::reportDrift(const TunableProgram &Code, const Model &M,
                        TrainObserver &Observer) {
  StringSet<> Hashes;
  std::map<FunctionKey, Point> Stale =
      M.Verified.value_or(Plan()).Compile.Functions;
  size_t Overrides = Stale.size();
  for (const FunctionInfo &F : Code.Functions) {
    Hashes.insert(F.Hash);
    Stale.erase(F.Key);
  }
  Drift Found;
  for (const SourceFile &Source : M.Sources)
    Found.count(Source, Hashes, Code.Unused);
  if (Found.Changed)
    Observer.warning(
        formatv("{0} of the {1} that the model was trained on no longer match",
                Found.Changed, counted(Found.Total, "function")));
  if (!Stale.empty())
    Observer.warning(
        formatv("the program no longer has {0} of the {1} that the model "
                "gives their own ordering",
                Stale.size(), counted(Overrides, "function")));
}

void poset::noteCoverage(const TunableProgram &Code, const Model &M,
                         CheckResult &Result) {
  StringSet<> Now, Trained;
  for (const FunctionInfo &F : Code.Functions)
    Now.insert(F.Hash);
  Drift Found;
  for (const SourceFile &Source : M.Sources) {
    Found.count(Source, Now, Code.Unused);
    for (StringRef Hash : split(Source.Functions, ' '))
      Trained.insert(Hash);
  }
  Result.Functions = Found.Total;
  Result.Stale = Found.Changed;
  if (!Found.Total)
    return;

  Result.Uncovered = Code.Untuned;
  std::vector<bool> Covered;
  for (const Unit &U : Code.Captured.Units) {
    Covered.push_back(any_of(
        M.Sources, [Path = absolutePath(U.Source, U.Directory)](
                       const SourceFile &S) { return S.matches(Path); }));
    if (!Covered.back())
      Result.Uncovered.push_back(U.File);
  }
  for (const FunctionInfo &F : Code.Functions)
    if (Covered[F.Unit] && !F.IsInline && !Trained.contains(F.Hash) &&
        !Code.Unused.contains(F.Hash))
      Result.Changed.push_back(F.Key.Symbol);
}

/// The counts that the profile at \p Path has for each symbol.
static Expected<StringMap<double>> readCounts(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  auto Reader = InstrProfReader::create(std::move(*Buffer));
  if (!Reader)
    return createFileError(Path, Reader.takeError());
  StringMap<double> Counts;
  for (const NamedInstrProfRecord &Record : **Reader)
    for (uint64_t Count : Record.Counts)
      // A static function has its file in front.
      Counts[Record.Name.substr(Record.Name.find_last_of(":;") + 1)] +=
          double(Count);
  if (Error E = (*Reader)->getError())
    return createFileError(Path, std::move(E));
  return Counts;
}

/// The symbols for which clang finds no counts that fit.
static Expected<std::set<std::string>> findMisfits(Toolchain &Tools) {
  Project P = Tools.program().Commands;
  for (Compilation &C : P.Compilations)
    erase(C.Line, "-w");
  Expected<std::string> Directory = Tools.client().makeDirectory();
  if (!Directory)
    return Directory.takeError();
  if (Error E = makeBuildDirectories(P, *Directory))
    return E;
  Expected<Command> Said = Tools.client().runAll(
      "clang",
      compileCommands(P, *Directory,
                      {"-Wno-error", "-Wbackend-plugin", ModelMark.str(),
                       "-Xclang", "-mllvm", "-Xclang",
                       "-no-pgo-warn-mismatch-comdat-weak=false", "-Xclang",
                       "-mllvm", "-Xclang", "-pgo-warn-missing-function"}));
  if (!Said)
    return Said.takeError();
  static const Regex Misfit(" ([^ ]+) Hash = [0-9]+");
  std::set<std::string> Symbols;
  for (StringRef Text : *Said)
    for (StringRef Line : split(Text, '\n'))
      if (SmallVector<StringRef> Groups; Misfit.match(Line, &Groups))
        Symbols.emplace(Groups[1]);
  return Symbols;
}

Error poset::noteStaleProfile(Toolchain &Tools, CheckResult &Result) {
  const TunableProgram &Code = Tools.program();
  StringRef Profile;
  for (StringRef Word : Code.Captured.Units.front().Frontend)
    if (Word.consume_front("-fprofile-instrument-use-path="))
      Profile = Word;
  if (Profile.empty())
    return Error::success();
  Expected<StringMap<double>> Counts =
      readCounts(absolutePath(Profile, Code.Captured.Units.front().Directory));
  if (!Counts)
    return Counts.takeError();
  Expected<std::set<std::string>> Misfits = findMisfits(Tools);
  if (!Misfits)
    return Misfits.takeError();

  std::set<std::pair<double, std::string>, std::greater<>> Stale;
  for (const FunctionInfo &F : Code.Functions)
    // An inline function that the profile lacks may never have been emitted.
    if (Misfits->count(F.Key.Symbol) && !Code.Unused.contains(F.Hash) &&
        (!F.IsInline || Counts->count(F.Key.Symbol)))
      Stale.emplace(Counts->lookup(F.Key.Symbol), F.Key.Symbol);
  double Total = 0;
  for (const auto &Entry : *Counts)
    Total += Entry.second;
  for (const auto &[Count, Symbol] : Stale) {
    Result.Unprofiled.push_back(Symbol);
    Result.StaleCounts += Count / std::max(Total, 1.0);
  }
  return Error::success();
}
