//===- Plan.h - What a candidate or a model compiles with -------*- C++ -*-===//

#ifndef POSET_MODEL_PLAN_H
#define POSET_MODEL_PLAN_H

#include "Poset/Order/Point.h"
#include "Poset/Spectrum/Rules.h"
#include "Poset/Support/JSON.h"

namespace poset {

/// The pass manager that a slot's pass runs in.
enum class Nesting : uint8_t { Module, CGSCC, Function, Loop, LoopMSSA };

inline EnumNames namesOf(Nesting) {
  static constexpr llvm::StringLiteral Names[] = {"module", "cgscc", "function",
                                                  "loop", "loop-mssa"};
  return {"unknown nesting", Names};
}

/// One use of a pass. A pass that runs twice has two slots.
struct Slot {
  std::string Id;
  std::string Pass;
  /// What LLVM's pipeline syntax puts between angle brackets.
  std::string Parameters;
  Nesting Nest = Nesting::Function;
  /// Absent from the reference ordering.
  bool Optional = false;

  /// Module and CGSCC slots form the skeleton, which all functions share.
  bool isSkeleton() const { return Nest <= Nesting::CGSCC; }
  /// The pass and its parameters in LLVM's pipeline syntax.
  std::string text() const;

  template <typename IO> void mapFields(IO &Map) {
    Map("id", Id)("pass", Pass)("nesting", Nest);
    Map.optional("parameters", Parameters).optional("optional", Optional);
  }
};

struct Parameter {
  std::string Name;
  /// Integers, Booleans or strings. A point numbers them from one.
  std::vector<llvm::json::Value> Values;
};

/// The most slots, or parameters, that a model file holds.
constexpr size_t MaxSlots = 1024;

/// Gives the numbers in points and atoms their meaning.
struct Vocabulary {
  /// In reference order.
  std::vector<Slot> Slots;
  std::vector<Parameter> Parameters;

  /// Every slot that is not optional, in order, and no parameter set.
  Point reference() const;
  std::vector<std::string> idsOf(llvm::ArrayRef<SlotIndex> Some) const;
  /// The parameters that \p X sets.
  llvm::json::Object settings(const Point &X) const;
};

struct FunctionKey {
  std::string Symbol;
  /// For a local symbol, its source file relative to the sources' root.
  std::string File;

  bool operator<(const FunctionKey &Other) const {
    return std::tie(Symbol, File) < std::tie(Other.Symbol, Other.File);
  }
  bool operator==(const FunctionKey &Other) const {
    return Symbol == Other.Symbol && File == Other.File;
  }
};

/// The orderings for one run of the optimiser.
struct Phase {
  Point Module;
  /// Overrides. Each has the same skeleton as Module.
  std::map<FunctionKey, Point> Functions;

  const Point &pointFor(const FunctionKey &Key) const;
  /// Leaves only the parameters.
  void clearSlots() {
    Module.Slots.clear();
    for (auto &Override : Functions)
      Override.second.Slots.clear();
  }

  bool operator==(const Phase &Other) const {
    return Module == Other.Module && Functions == Other.Functions;
  }
  bool operator!=(const Phase &Other) const { return !(*this == Other); }
};

/// Where a search's candidate came from.
enum class Origin : uint8_t {
  Given,       ///< No belief proposed it.
  Opening,     ///< The corpus's best guess, or an earlier model's plan.
  Module,      ///< An experiment on what all functions share.
  Functions,   ///< An experiment on each function.
  Combination, ///< The best of every site together.
  Suspects,    ///< A part of a combination that has failed.
};

inline EnumNames namesOf(Origin) {
  static constexpr llvm::StringLiteral Names[] = {
      "given", "opening", "module", "functions", "combination", "suspects"};
  return {"unknown origin", Names};
}

/// What a search wants built of a candidate.
enum class Extent : uint8_t {
  Whole, ///< The program, just as clang would make it.
  Parts, ///< Only what it takes to know each function's cost.
  Both,
  Sample, ///< The objects of some of its files.
};

inline EnumNames namesOf(Extent) {
  static constexpr llvm::StringLiteral Names[] = {"whole", "parts", "both",
                                                  "sample"};
  return {"unknown extent", Names};
}

struct Plan {
  Phase Compile;
  std::optional<Phase> PreLink = std::nullopt, Link = std::nullopt;
  /// Values for the choices that the program declares itself.
  llvm::json::Object Choices = {};
  /// What follows inlining in functions without an override. In a model, these
  /// are beside the plan.
  std::vector<Rule> Rules = {};
  /// Trials have these two, and models do not.
  Origin From = Origin::Given;
  Extent Builds = Extent::Whole;
};

inline Plan candidate(Phase Orderings, Origin From, Extent Builds) {
  return {std::move(Orderings), {}, {}, {}, {}, From, Builds};
}

} // namespace poset

#endif // POSET_MODEL_PLAN_H
