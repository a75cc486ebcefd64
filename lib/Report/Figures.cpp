//===- Figures.cpp - Figures and names ------------------------------------===//

#include "Figures.h"
#include "Poset/Trial/Trial.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

std::string poset::quantity(double Value, StringRef Objective) {
  if (Objective == "size")
    return formatv("{0:f0} bytes", Value);
  if (Objective == "ir-size")
    return formatv("{0:f0} instructions", Value);
  if (Objective == "metric")
    return formatv("{0}", format("%.6g", Value));
  if (Objective == "benchmark" && Value < 1e-3)
    return Value < 1e-6 ? formatv("{0:f2} ns", Value * 1e9).str()
                        : formatv("{0:f2} us", Value * 1e6).str();
  return Value < 1 ? formatv("{0:f2} ms", Value * 1000).str()
                   : formatv("{0:f3} s", Value).str();
}

std::string poset::percent(double Change) {
  return formatv("{0}",
                 format(Change == 0 ? "%.2f%%" : "%+.2f%%", 100 * Change));
}

std::string poset::percentRange(const Estimate &Change) {
  return Change.Low == Change.High
             ? "exact"
             : percent(Change.Low) + " to " + percent(Change.High);
}

Estimate poset::flipIfMaximized(const Estimate &Ratio, const Verdict &V) {
  return V.Maximize ? Ratio.inverse() : Ratio;
}

std::string poset::baselineName(const Model &M) {
  if (!M.Switches.empty() || !M.otherCompiler().empty())
    return "your build";
  return (M.Kind == GccKind ? "gcc -" : "clang -") + M.Level;
}

std::string poset::comparison(double Ratio, const Model &M) {
  Objective Goal =
      parseEnum<Objective>(M.Outcome->Objective).value_or(Objective::Metric);
  if (isTimed(Goal))
    return formatv("{0:f3}x as fast as {1}", 1 / Ratio, baselineName(M));
  StringRef Direction = isStatic(Goal) ? (Ratio > 1 ? "larger" : "smaller")
                                       : (Ratio > 1 ? "higher" : "lower");
  return formatv("{0:f1}% {1} than {2}", 100 * std::abs(Ratio - 1), Direction,
                 baselineName(M));
}

static std::string nameWithin(size_t MaxLength, StringRef Symbol) {
  // A full name can be exponentially longer than its symbol, and the demangler
  // recurses without a limit.
  constexpr size_t MaxForFullName = 160, MaxForBaseName = 4096;
  std::string Mangled = Symbol.str();
  std::string Name =
      Symbol.size() <= MaxForFullName ? demangle(Mangled) : Mangled;
  if (ItaniumPartialDemangler Parts; Name.size() > MaxLength &&
                                     Symbol.size() <= MaxForBaseName &&
                                     !Parts.partialDemangle(Mangled.c_str())) {
    std::unique_ptr<char, void (*)(void *)> Base(
        Parts.getFunctionBaseName(nullptr, nullptr), std::free);
    if (Base)
      Name = Base.get() + std::string("(...)");
  }
  return Name.size() > MaxLength ? Name.substr(0, MaxLength) + "..." : Name;
}

std::string poset::functionName(StringRef Symbol) {
  return nameWithin(120, Symbol);
}

std::string poset::withSourceNames(StringRef Message) {
  std::vector<std::string> Parts;
  for (StringRef Part : split(Message, '\''))
    Parts.push_back(Part.starts_with("_Z") && !Part.contains(' ')
                        ? nameWithin(50, Part)
                        : Part.str());
  return join(Parts, "'");
}

std::string poset::costName(const Model &M) {
  if (!M.Outcome)
    return M.Kind == TableKind ? "value" : "cost";
  return M.Outcome->Maximize ? "1/metric" : M.Outcome->Objective;
}

std::string poset::listSome(ArrayRef<std::string> Names, size_t Width) {
  size_t Count = 0;
  for (size_t Used = 0; Count != Names.size() &&
                        ((Used += Names[Count].size() + 2) <= Width || !Count);)
    ++Count;
  return join(Names.take_front(Count), ", ") +
         (Count != Names.size()
              ? " and " + utostr(Names.size() - Count) + " more"
              : "");
}
