//===- MixCompilers.cpp - Choose a compiler for each file -----------------===//

#include "Poset/Build/MixCompilers.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/DescribeImages.h"
#include "Poset/Build/LinkMap.h"
#include "Poset/Capture/Regions.h"
#include "Poset/Measure/ObjectSummary.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace poset;

namespace {
/// The program with one choice of files.
struct MixedBuild {
  LeftFiles Left;
  /// The linker's message is among these, if it fails.
  std::vector<Harm> Harms = {};
  Images Described = {};
  uint64_t Bytes = 0;
  /// Each file's share of those. It is not known under LTO.
  std::map<std::string, uint64_t> FileBytes = {};
  /// The files whose objects from clang use each symbol.
  StringMap<Command> Users = {};

  bool isSound() const { return Harms.empty(); }
};

class Mixer {
public:
  Mixer(BuildWrapping Request, StringRef Recording, const MixOptions &Options,
        CommandRunner Run)
      : Request(std::move(Request)), Recording(Recording), Options(Options),
        Run(Run),
        Scratch((Recording + "/mix-" + digest(this->Request.Binary)).str()) {}
  Mixer(const Mixer &) = delete;
  Mixer &operator=(const Mixer &) = delete;
  ~Mixer() { discardDirectory(Scratch); }

  Expected<Mix> run();

private:
  Error readSources(const Project &P);
  Error link(Project &P, StringRef Directory, bool MayOverflow) const;
  Error measure(const Project &P, StringRef Directory, MixedBuild &Built) const;
  /// Without \p Left, this is the user's own build.
  Expected<MixedBuild> build(const std::optional<LeftFiles> &Left);
  /// Adds to \p Left the files that are to blame for the harms of \p Built.
  void blame(const MixedBuild &Built, LeftFiles &Left) const;
  /// Takes \p Left in place of the best so far, if it is sound and smaller.
  Expected<bool> tryInstead(const LeftFiles &Left);
  Error leaveSmallerObjects();

  BuildWrapping Request;
  StringRef Recording;
  const MixOptions &Options;
  CommandRunner Run;
  std::string Scratch;
  unsigned NumBuilds = 0;

  /// All its files have IR, and the rest are among its other objects.
  Program Sources;
  SourceFacts Facts;
  /// The files that define each symbol, and that use each section's name.
  StringMap<Command> Homes;
  MixedBuild Own, Best;
};
} // namespace

Error Mixer::readSources(const Project &P) {
  for (const Compilation &C : P.Compilations) {
    if (!C.HasIR)
      continue;
    LLVMContext Context;
    SMDiagnostic Problem;
    std::unique_ptr<Module> M = parseIRFile(C.Bitcode, Problem, Context);
    if (!M)
      return createFileError(C.Source, createStringError(Problem.getMessage()));
    Facts.add(*M);
    for (const GlobalObject &Object : M->global_objects())
      if (!Object.isDeclarationForLinker())
        for (StringRef Name : {stemOf(Object.getName()), Object.getSection()})
          if (!Name.empty())
            Homes[Name].push_back(C.File);
    Sources.Units.push_back(
        {C.Source, C.File, C.Bitcode, C.Line, C.Directory, C.Object});
  }
  return Error::success();
}

Error Mixer::link(Project &P, StringRef Directory, bool MayOverflow) const {
  auto RunLink = [&](const Link &L) {
    if (Error E = L.makeStage(Directory, Directory))
      return E;
    return Run(linkCommand(L, Directory)).takeError();
  };
  if (Error E = makeIntermediates(P.Intermediates, Directory, RunLink))
    return E;
  for (Link &L : P.Links) {
    L.keepRelocations();
    if (MayOverflow && definesRegions(L))
      if (Error E = relaxRegions(L))
        return E;
    if (Error E = RunLink(L))
      return E;
  }
  return Error::success();
}

Error Mixer::measure(const Project &P, StringRef Directory,
                     MixedBuild &Built) const {
  Program Linked = Sources;
  Linked.Intermediates = P.Intermediates;
  Linked.Links = P.Links;
  Command Members;
  for (StringRef Member : P.Members) {
    Members.push_back(within(Directory, Member));
    if (none_of(Sources.Units,
                [&](const Unit &U) { return U.Object == Member; }))
      Linked.OtherObjects.push_back(Members.back());
  }
  if (Error E = joinErrors(describeImages(Linked, Facts, Directory, Directory)
                               .moveInto(Built.Described),
                           (Linked.isLinked() ? imageBytes(P.Links, Directory)
                                              : objectBytes(Members))
                               .moveInto(Built.Bytes)))
    return E;

  StringMap<uint64_t> ByOrigin;
  for (const Link &L : P.Links) {
    auto Placed = findPlacements(Linked, L, Directory, Directory);
    if (!Placed)
      return Placed.takeError();
    // Linkers merge strings, and put them down to any one file.
    for (const Placement &Part : *Placed)
      if (!StringRef(Part.Section).contains(".str"))
        ByOrigin[Part.Origin] += Part.Size;
  }
  for (const Intermediate &Library : P.Intermediates)
    for (StringRef Member : Library.Members)
      ByOrigin[Member] += ByOrigin.lookup(
          Library.Path + "(" + sys::path::filename(Member).str() + ")");
  for (const Unit &U : Sources.Units) {
    uint64_t Bytes = ByOrigin.lookup(U.Object);
    if (!Linked.isLinked())
      if (Error E = objectBytes(within(Directory, U.Object)).moveInto(Bytes))
        return E;
    Built.FileBytes[U.File] += Bytes;
  }
  return Error::success();
}

Expected<MixedBuild> Mixer::build(const std::optional<LeftFiles> &Left) {
  std::string Directory = Scratch + "/" + utostr(NumBuilds++);
  Request.Left = Left;
  Command Foreign;
  Expected<Project> P =
      readRecording(Request, Recording, Directory + "/kept", Foreign);
  if (!P)
    return P.takeError();
  if (!Left)
    if (Error E = readSources(*P))
      return E;
  MixedBuild Built{P->Trained.Left};
  for (const Compilation &C : P->Compilations) {
    if (Error E = copyFile(C.Built, within(Directory, C.Object)))
      return E;
    if (auto Summary = expectedToOptional(summarize(C.Built));
        Summary && C.HasIR)
      for (const std::string &Name : Summary->Imports)
        Built.Users[Name].push_back(C.File);
  }
  if (Sources.Units.empty())
    return Built;
  if (Error E = link(*P, Directory, !Left || Options.MayOverflow))
    Built.Harms.push_back({toString(std::move(E))});
  else if (Error Trouble = measure(*P, Directory, Built))
    return Trouble;
  else if (Left)
    Built.Harms =
        compareImages({Own.Described, Options.Allowed}, Built.Described, Facts);
  if (Options.MayDeepen)
    erase_if(Built.Harms, std::mem_fn(&Harm::IsOfStack));
  discardDirectory(Directory);
  return Built;
}

/// The symbol that a linker's \p Message says is missing, if it says so.
static StringRef missingSymbolIn(StringRef Message) {
  for (StringRef Before : {"undefined reference to `", "undefined symbol: "})
    if (Message.contains(Before))
      return Message.split(Before).second.split('\'').first;
  return "";
}

void Mixer::blame(const MixedBuild &Built, LeftFiles &Left) const {
  for (const Harm &Each : Built.Harms) {
    for (StringRef Line : split(Each.What, '\n'))
      if (StringRef Name = missingSymbolIn(Line); !Name.empty())
        for (const std::string &File : Built.Users.lookup(Name))
          Left.try_emplace(File, ("with clang, it needs '" + Name + "'").str());
    if (Built.Described.empty())
      continue;

    SmallVector<StringRef> Names;
    for (StringRef Name :
         concat<const std::string>(Each.Functions, Each.Outlined))
      Names.push_back(stemOf(Name));
    if (Names.empty())
      Names.push_back(
          StringRef(Each.What).split('\'').second.split('\'').first);
    for (StringRef Name : Names)
      for (const std::string &File : Homes.lookup(Name))
        Left.try_emplace(
            File, Each.IsOfStack
                      ? "with clang it takes more stack; --max-stack gives room"
                      : "with clang, " + Each.What);
  }
}

Expected<bool> Mixer::tryInstead(const LeftFiles &Left) {
  Expected<MixedBuild> Built = build(Left);
  if (!Built)
    return Built.takeError();
  if (!Built->isSound() || Built->Bytes >= Best.Bytes)
    return false;
  Best = std::move(*Built);
  return true;
}

Error Mixer::leaveSmallerObjects() {
  constexpr const char *Why = "that compiler makes it smaller";
  LeftFiles All = Best.Left;
  for (const Unit &U : Sources.Units)
    All.try_emplace(U.File, Why);
  Expected<MixedBuild> Other = build(All);
  if (!Other || !Other->isSound())
    return Other.takeError();
  std::multimap<uint64_t, std::string, std::greater<>> BySaving;
  LeftFiles Smaller = Best.Left;
  for (const auto &[File, Bytes] : Best.FileBytes)
    if (Other->FileBytes[File] < Bytes && Smaller.try_emplace(File, Why).second)
      BySaving.emplace(Bytes - Other->FileBytes[File], File);
  if (BySaving.empty())
    return Error::success();
  if (Expected<bool> Gains = tryInstead(Smaller); !Gains || *Gains)
    return Gains.takeError();

  // One of them deepens the stack, or needs more of a library.
  constexpr size_t MaxSingly = 8;
  size_t Count = 0;
  for (const std::string &File : make_second_range(BySaving)) {
    LeftFiles More = Best.Left;
    More[File] = Why;
    if (Count++ < MaxSingly)
      if (Error E = tryInstead(More).takeError())
        return E;
  }
  return Error::success();
}

Expected<Mix> Mixer::run() {
  LeftFiles Left = Request.Left.value_or(LeftFiles());
  if (Error E = build(std::nullopt).moveInto(Own))
    return E;
  if (Sources.Units.empty())
    return Mix{Own.Left, "it can compile none of the files"};
  if (!Own.isSound())
    return createStringError("the baseline does not link: " +
                             Own.Harms.front().What);

  do {
    if (Error E = build(Left).moveInto(Best))
      return E;
    Left = Best.Left;
    blame(Best, Left);
  } while (Left.size() != Best.Left.size());
  if (!Best.isSound())
    return Mix{Best.Left, Best.Harms.front().What};

  // A harm may name several files of which one is enough, and switches may have
  // made up for an earlier harm.
  constexpr unsigned MaxGivenBack = 16;
  unsigned Count = 0;
  for (const std::string &File : make_first_range(Left)) {
    LeftFiles Fewer = Best.Left;
    Fewer.erase(File);
    if (!Own.Left.count(File) && Count++ < MaxGivenBack)
      if (Error E = tryInstead(Fewer).takeError())
        return E;
  }
  if (Options.BySize)
    if (Error E = leaveSmallerObjects())
      return E;
  // The linker may take nothing from the rest.
  auto Matters = [&](const Unit &U) {
    return Own.FileBytes[U.File] ||
           all_of(make_second_range(Own.FileBytes), std::logical_not());
  };
  std::string Objection;
  for (const Unit &U : make_filter_range(Sources.Units, Matters)) {
    if (!Best.Left.count(U.File))
      return Mix{Best.Left, "", Best.Bytes < Own.Bytes};
    Objection =
        "every file would stay as '" + U.File + "' does: " + Best.Left[U.File];
  }
  return Mix{Best.Left, Objection};
}

Expected<Mix> poset::mixCompilers(const BuildWrapping &Request,
                                  StringRef Recording,
                                  const MixOptions &Options,
                                  CommandRunner Run) {
  return Mixer(Request, Recording, Options, Run).run();
}

Expected<std::optional<LeftFiles>>
poset::chooseSmallestMix(const BuildWrapping &Request, StringRef Recording) {
  Expected<Mix> Found = mixCompilers(
      Request, Recording, {{}, /*BySize=*/true},
      [&](ArrayRef<Command> Lines) -> Expected<Command> {
        if (Error E = askProgram(Lines.front(), Recording).takeError())
          return E;
        return Command();
      });
  if (!Found)
    return Found.takeError();
  raw_ostream &OS = WithColor::note(errs(), "llvm-poset-train")
                    << "'" << sys::path::filename(Request.Binary) << "' ";
  if (!Found->Objection.empty() || !Found->IsSmaller) {
    OS << "stays as your compiler made it, and not clang: "
       << (Found->Objection.empty() ? "that is no larger" : Found->Objection)
       << '\n';
    return std::nullopt;
  }
  OS << "is compiled by clang";
  if (!Found->Left.empty())
    OS << ", except for " << join(make_first_range(Found->Left), ", ");
  OS << '\n';
  return Found->Left;
}
