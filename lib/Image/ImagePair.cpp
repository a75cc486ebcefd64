//===- ImagePair.cpp - Two builds side by side ----------------------------===//

#include "ImagePair.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;
using namespace poset;

bool Place::operator==(const Place &Other) const {
  return Section == Other.Section && After == Other.After;
}

std::string Place::describe() const {
  if (Section.empty())
    return "the ordinary sections";
  return "section '" + Section + "'" +
         (After.empty() ? "" : ", after '" + After.back().str() + "'");
}

Side::Side(const Image &Built, const Image &Baseline, const Image &Tuned,
           const SourceFacts &Source)
    : Built(Built), Source(Source) {
  for (const ImageSymbol &Own : Built.Symbols)
    if (!isOutlined(Own.Name))
      ByStem[stemOf(Own.Name)].push_back(&Own);

  std::multimap<uint64_t, StringRef> ByAddress;
  for (const auto &[Name, Mark] : Baseline.ScriptSymbols)
    if (Tuned.ScriptSymbols.count(Name))
      ByAddress.emplace(Mark.Address, Name);
  for (const SectionExtent &S : Baseline.Sections)
    append_range(Marks[S.Name],
                 make_second_range(
                     make_range(ByAddress.lower_bound(S.Address),
                                ByAddress.upper_bound(S.Address + S.Size))));
}

SmallVector<const ImageSymbol *, 1>
Side::matches(const ImageSymbol &Foreign) const {
  // The static variables of a function are named "function.variable", and only
  // a number or ThinLTO's hash after a dot is the compiler's own.
  auto Plain = [](const ImageSymbol &S) {
    StringRef Name = StringRef(S.Name).split(".llvm.").first;
    auto [Rest, Last] = Name.rsplit('.');
    return S.Code                                   ? stemOf(Name)
           : !Last.empty() && all_of(Last, isDigit) ? Rest
                                                    : Name;
  };
  auto Found = ByStem.lookup(stemOf(Foreign.Name));
  erase_if(Found, [&](const ImageSymbol *Own) {
    return Own->Code.has_value() != Foreign.Code.has_value() ||
           Plain(*Own) != Plain(Foreign);
  });
  auto Prefer = [&](auto Test) {
    if (any_of(Found, Test))
      erase_if(Found, std::not_fn(Test));
  };
  Prefer([&](const ImageSymbol *Own) { return Own->File == Foreign.File; });
  // LTO numbers local symbols of one name as it meets them.
  Prefer([&](const ImageSymbol *Own) {
    return Own->Name == Foreign.Name && Own->File == Foreign.File;
  });
  // Where both builds know the files, a namesake in another is no match.
  erase_if(Found, [&](const ImageSymbol *Own) {
    return Own->File != Foreign.File && Source.Files.contains(Foreign.File) &&
           Source.Files.contains(Own->File);
  });
  return Found;
}

const ImageSymbol *Side::match(const ImageSymbol &Foreign) const {
  auto Found = matches(Foreign);
  return Found.size() == 1 ? Found.front() : nullptr;
}

Place Side::placeOf(const ImageSymbol &Own) const {
  if (!Built.IsScripted && hasOrdinaryName(Own.Section) &&
      !Source.Sections.contains(Own.Section))
    return {};
  Place Where{Own.Section};
  if (auto It = Marks.find(Own.Section); It != Marks.end())
    for (StringRef Name : It->second)
      if (Built.ScriptSymbols.at(Name.str()).Address <= Own.Address)
        Where.After.push_back(Name);
  return Where;
}

Place Side::findMainPlace() const {
  if (!Built.IsScripted)
    return {};
  // A script nearly always calls its main code .text.
  std::vector<std::pair<Place, std::pair<bool, uint64_t>>> Weights;
  for (const ImageSymbol &F : Built.Symbols) {
    if (!F.Code)
      continue;
    Place Where = placeOf(F);
    auto It = find_if(Weights, [&](const auto &W) { return W.first == Where; });
    if (It == Weights.end())
      It = Weights.insert(It, {Where, {F.Section == ".text", 0}});
    It->second.second += Source.Kept.contains(F.Name) ? 0 : F.Size;
  }
  return Weights.empty() ? Place() : max_element(Weights, less_second())->first;
}

Side::Functions
Side::reach(const ImageSymbol &F,
            function_ref<bool(const ImageSymbol &)> Enter) const {
  Functions Reached;
  Reached.insert(&F);
  for (size_t I = 0; I != Reached.size(); ++I)
    for (const ImageCall &Use : usesOf(*Reached[I]))
      if (const ImageSymbol *Next = target(Use); Next && Enter(*Next))
        Reached.insert(Next);
  return Reached;
}

void ImagePair::report(const ImageSymbol &Symbol, const Twine &What) {
  if (std::string Text = What.str(); !Text.empty())
    Harms.push_back({"'" + Symbol.Name + "' " + Text, {Symbol.Name}});
}

std::vector<Harm> poset::compareImages(const Yardstick &Against,
                                       const Images &Tuned,
                                       const SourceFacts &Source) {
  std::vector<Harm> Harms;
  if (!Against.Baseline.empty() && Against.Baseline.size() != Tuned.size())
    return {{"it links other libraries"}};
  for (auto [Before, After] : zip(Against.Baseline, Tuned)) {
    ImagePair Pair(Before, After, Source, Against.Allowed, Harms);
    for (auto *Compare : {comparePromises, comparePlacement, compareReferences,
                          compareStartUp, compareBranches, compareStack})
      Compare(Pair);
  }
  return Harms;
}

void poset::noteImages(const Images &Tuned, const Yardstick &Against,
                       const SourceFacts &Source, unsigned FrameLimit,
                       Artifact &Built) {
  Built.Harms = compareImages(Against, Tuned, Source);
  std::optional<StackUse> Stack = measureStack(Tuned.front());
  if (!Stack)
    return;
  Built.StackBytes = std::max<uint64_t>(Stack->Bytes, 1);
  for (const auto &[Name, Bytes] : Stack->Frames)
    if (FrameLimit && Bytes > FrameLimit)
      Built.LargeFrames[Name] = Bytes;
}

std::optional<ImageRoles> poset::findRoles(const Image &Built,
                                           const SourceFacts &Source) {
  Side Own(Built, Built, Built, Source);
  Place Main = Own.findMainPlace();
  std::set<std::string> StartUp, Placed;
  for (const ImageSymbol &F : Built.Symbols) {
    if (!F.Code || !Source.Calls.count(stemOf(F.Name).str()))
      continue;
    if (F.IsStartUp && Built.IsBareMetal)
      StartUp.insert(F.Name);
    if (Built.IsScripted && Own.placeOf(F) != Main)
      Placed.insert(stemOf(F.Name).str());
  }
  if (!Built.IsLinked || (!Built.IsBareMetal && Placed.empty()))
    return std::nullopt;
  return ImageRoles{{StartUp.begin(), StartUp.end()},
                    {Placed.begin(), Placed.end()}};
}
