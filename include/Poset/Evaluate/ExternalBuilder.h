//===- ExternalBuilder.h - Build as the user does ---------------*- C++ -*-===//

#ifndef POSET_EVALUATE_EXTERNALBUILDER_H
#define POSET_EVALUATE_EXTERNALBUILDER_H

#include "Poset/Build/Builder.h"
#include "Poset/Evaluate/TunableProgram.h"
#include "Poset/Model/Configuration.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Remote/BuildClient.h"

namespace poset {

/// Builds by running the user's compiler and linker, with no limit on time.
class ExternalBuilder : public Builder {
public:
  ExternalBuilder(BuildClient &Client, const TunableProgram &Code,
                  llvm::StringRef Compiler)
      : Client(Client), Code(Code), Compiler(Compiler) {}

  struct Job {
    enum Step : uint8_t { Compile, Link, Inspect };
    /// What follows the user's flags, and LLVM's options that those give to
    /// LTO.
    std::vector<std::string> Flags = {}, LinkOptions = {};
    Step Last = Inspect;
  };

  /// The job that applies a model, or else fails.
  virtual llvm::Expected<Job> jobFor(const Configuration &Applied) const = 0;
  llvm::Expected<Job> jobFor(const Plan &Candidate) const;
  llvm::Expected<std::vector<BuildResult>> run(llvm::ArrayRef<Job> Jobs);
  llvm::Error build(llvm::ArrayRef<Plan> Plans, double Seconds,
                    Callback OnBuilt) override;

  /// From now on, each build is compared with \p Against. It fails if it has
  /// any harm other than a larger stack.
  void holdTo(Yardstick Against) { Baseline = std::move(Against); }
  /// The images of a build that this has made. There is none for GCC's.
  virtual llvm::Expected<Images> describe(const BuildResult &) const {
    return Images();
  }
  /// "clang" or "gcc".
  llvm::StringRef compiler() const { return Compiler; }

protected:
  virtual llvm::Expected<BuildResult> inspect(llvm::StringRef Directory,
                                              const Job &Done) const = 0;

  BuildClient &Client;
  const TunableProgram &Code;
  Yardstick Baseline;

private:
  /// Does what must come before \p Step, and adds its commands to \p Lines.
  llvm::Error prepare(Job::Step Step, const Job &Own, BuildResult &Result,
                      std::vector<Command> &Lines);
  /// Runs each of \p Lines for the build that \p Owners has in its place.
  llvm::Error execute(llvm::ArrayRef<Command> Lines,
                      llvm::ArrayRef<BuildResult *> Owners);

  llvm::StringRef Compiler;
};

/// Clang, with the plugin at the path \p Plugin.
std::unique_ptr<ExternalBuilder> createClangBuilder(BuildClient &Client,
                                                    const TunableProgram &Code,
                                                    llvm::StringRef Plugin,
                                                    unsigned FrameLimit);

/// The compiler that the user's build names, which has made all the objects
/// that it ever will.
std::unique_ptr<ExternalBuilder>
createOtherCompilersBuilder(BuildClient &Client, const TunableProgram &Code,
                            unsigned FrameLimit);

/// GCC, for which a plan's slots are flags.
std::unique_ptr<ExternalBuilder> createGccBuilder(BuildClient &Client,
                                                  const TunableProgram &Code);

/// The flags with which clang applies \p R, which is at \p Path, or else fails.
Command strictFlags(const TunableProgram &Code, llvm::StringRef Plugin,
                    llvm::StringRef Path, llvm::StringRef Digest,
                    ResolvedPlan R);

} // namespace poset

#endif // POSET_EVALUATE_EXTERNALBUILDER_H
