//===- Model.h - The result of training, and its file -----------*- C++ -*-===//
//
// docs/model-format.md describes the file.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_MODEL_MODEL_H
#define POSET_MODEL_MODEL_H

#include "Poset/Model/Plan.h"
#include "Poset/Model/SharedOverrides.h"
#include "Poset/Model/Switches.h"
#include "Poset/Spectrum/Effects.h"

namespace poset {

constexpr int64_t ModelVersion = 1;
/// The kind of model that the plugin can apply.
constexpr llvm::StringLiteral PipelineKind = "llvm-pipeline";
/// Those whose slots are GCC's flags, or the names in someone's table.
constexpr llvm::StringLiteral GccKind = "gcc-flags", TableKind = "table";
/// What a model may require of its reader.
constexpr llvm::StringLiteral OnlySourcesFeature = "only-sources",
                              ChoicesFeature = "choices",
                              LevelsFeature = "other-levels",
                              SharingFeature = "shared-overrides",
                              PhasesFeature = "lto-phases",
                              SwitchesFeature = "build-switches",
                              RulesFeature = "function-facts",
                              RolesFeature = "image-roles",
                              ProfileFeature = "portable-profile",
                              NamesakesFeature = "namesakes";

/// Measurements of the plan against the baseline, taken after the search.
struct Verdict {
  bool Improved = false;
  std::string Objective;
  double Baseline = 0, Tuned = 0;
  /// Tuned over baseline, and its confidence interval.
  double Ratio = 1, Low = 1, High = 1;
  /// Whether the program was run and its output compared.
  bool Checked = false;
  /// Why the baseline was kept.
  std::string Reason;
  /// Whether a higher figure is the better one.
  bool Maximize = false;
  /// The parts of Ratio that are due to clang in place of the user's compiler,
  /// and to the model's other build switches.
  double CompilerRatio = 1, SwitchRatio = 1;
  /// Under a limit on slow-down, the tuned build's time over the baseline's.
  double Slowdown = 0;
  /// How many layouts of the two builds the ratio is over.
  unsigned Layouts = 1;
  /// If some functions have second versions, the cost with those over the cost
  /// without. Otherwise zero.
  double VersionRatio = 0;
  /// If not zero, the ratio that plain clang gives with the portable flags.
  double PortableRatio = 0;
  /// Whether the plan's options have passed their checks as such flags.
  bool HasPortableOptions = false;
  /// Whether the project's own tests have passed.
  bool Tested = false;

  template <typename IO> void mapFields(IO &Map) {
    std::string Word = Improved ? "improved" : "no-gain";
    Map("verdict", Word)("objective", Objective)("baseline", Baseline);
    Map("tuned", Tuned)("ratio", Ratio)("checked", Checked).interval(Low, High);
    Map.optional("reason", Reason).optional("maximize", Maximize);
    Map.optional("compiler_ratio", CompilerRatio, 1.0)
        .optional("switch_ratio", SwitchRatio, 1.0)
        .optional("slowdown", Slowdown)
        .optional("layouts", Layouts, 1U);
    Map.optional("version_ratio", VersionRatio).optional("tested", Tested);
    Map.optional("portable_ratio", PortableRatio)
        .optional("portable_options", HasPortableOptions);
    Map.check(Ratio > 0 && CompilerRatio > 0 && SwitchRatio > 0 && Low > 0 &&
                  Low <= High,
              "ratio", "expected a positive ratio and interval");
    if constexpr (std::is_same_v<IO, FieldReader>)
      Improved = Word == "improved";
  }
};

struct BeforeAndAfter {
  double Baseline = 0, Tuned = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("baseline", Baseline)("tuned", Tuned);
  }
};

struct FunctionChange {
  std::string Symbol;
  /// Zero if it was inlined away.
  BeforeAndAfter Size;

  template <typename IO> void mapFields(IO &Map) {
    Map("symbol", Symbol)("size", Size);
  }
};

/// Whether \p Path, which is absolute, ends with the components of \p File.
inline bool matchesFile(llvm::StringRef Path, llvm::StringRef File) {
  return Path.consume_back(File) && Path.ends_with("/");
}

/// A file that a model was trained on.
struct SourceFile {
  /// The end of its path.
  std::string File;
  /// A hash of each function, with spaces between, and again of those that are
  /// not in the image.
  std::string Functions = "", Unused = "";
  /// The ends of other paths of the build that end as File does.
  std::vector<std::string> Namesakes = {};

  bool matches(llvm::StringRef Path) const {
    return matchesFile(Path, File) &&
           llvm::none_of(Namesakes, [&](llvm::StringRef Other) {
             return matchesFile(Path, Other);
           });
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("file", File).defaulted("functions", Functions);
    Map.optional("unused", Unused).optional("namesakes", Namesakes);
  }
};

/// The part of a user's build that was trained.
struct TrainedProgram {
  /// The file names that its links write.
  std::vector<std::string> Binaries;
  /// Each of its files, tuned or not, by the end of its path. The value is its
  /// path from where the build was run, if it is below there.
  std::map<std::string, std::string> Files;
  /// Otherwise the binary is a static library or an object.
  bool IsLinked = true;
  /// The compiler that the build names, unless it takes our wrappers, and
  /// whether that is another than our clang.
  std::string Compiler = "";
  bool StandsIn = false;
  LeftFiles Left = {};

  bool has(llvm::StringRef Path) const {
    return llvm::any_of(Files, [&](const auto &Entry) {
      return matchesFile(Path, Entry.first);
    });
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("binaries", Binaries)("files", Files)
        .optional("linked", IsLinked, true);
    Map.optional("compiler", Compiler).optional("stands-in", StandsIn);
    Map.optional("left", Left);
  }
};

/// What only the linked image tells of a program's functions, by their symbols.
struct ImageRoles {
  /// The entry point and the handlers in a vector table.
  std::vector<std::string> StartUp;
  /// Those that a linker script puts outside the main code.
  std::vector<std::string> Placed;

  template <typename IO> void mapFields(IO &Map) {
    Map.optional("start-up", StartUp).optional("placed", Placed);
  }
};

struct Model {
  std::string Kind = PipelineKind.str();
  /// The optimisation level that the plan stands in for, such as "O3".
  std::string Level;
  Vocabulary Vocab;
  /// Predicts the logarithm of cost over the baseline's or, if it is linear,
  /// that ratio itself or a table's values.
  Spectrum Predictor;
  bool IsLinear = false;
  std::optional<Plan> Verified;
  std::optional<Verdict> Outcome;
  llvm::json::Object Provenance;
  std::vector<SourceFile> Sources;
  /// Other files keep the stock pipeline.
  bool OnlySources = false;
  /// The file has its overrides as SharedOverrides.
  bool SharesOverrides = false;
  /// Files at these levels get the same edits, made to their own pipelines.
  std::vector<std::string> OtherLevels;
  /// Those that the plan changes most in size, the largest change first.
  std::vector<FunctionChange> MainFunctions;
  /// The names of the build switches that go with the plan.
  std::vector<std::string> Switches;
  /// That of the profile which it was measured with, if that is portable.
  std::string ProfileDigest;
  std::optional<TrainedProgram> Program;
  /// For the functions that have no override, and are not among the sources'.
  std::vector<Rule> Rules;
  /// Set if training checked an image without an operating system, or one with
  /// placed functions.
  std::optional<ImageRoles> Roles;
  /// If it was learnt from a corpus, what searches of other code start from.
  Effects Learnt;

  /// The compiler that the user's own build names, unless that is our clang.
  llvm::StringRef otherCompiler() const {
    return Program && Program->StandsIn ? llvm::StringRef(Program->Compiler)
                                        : "";
  }
};

/// Parses \p Text and checks its structure. Whether the passes that it names
/// may be run is for the Pipeline library to say. \p Deferred is as in
/// PlanCodec.
llvm::Expected<Model> parseModel(llvm::StringRef Text,
                                 SharedOverrides *Deferred = nullptr);

/// Like parseModel, with errors that name the file. If \p Digest is given, it
/// receives a hash of the file.
llvm::Expected<Model> readModel(llvm::StringRef Path,
                                std::string *Digest = nullptr,
                                SharedOverrides *Deferred = nullptr);

/// The text of a file for \p M, without the optional slots and the parameters
/// that it does not use.
std::string modelText(const Model &M);

/// Prints \p Value with a line for each item that does not fit on one.
void printReadably(const llvm::json::Value &Value, llvm::raw_ostream &OS);

} // namespace poset

#endif // POSET_MODEL_MODEL_H
