//===- WrappedCommand.h - One run of clang's driver -------------*- C++ -*-===//

#ifndef POSET_CAPTURE_WRAPPEDCOMMAND_H
#define POSET_CAPTURE_WRAPPEDCOMMAND_H

#include "RecordedRun.h"

namespace poset {

/// One command of the build. The driver says what it means, as a list of jobs.
class WrappedCommand {
public:
  WrappedCommand(Command Line, llvm::StringRef Recording)
      : Line(std::move(Line)), Recording(Recording),
        Home((Recording + "/units/" + nextRecordName()).str()) {}

  /// Finds the jobs, which are to keep their IR if \p Captures.
  llvm::Error askDriver(bool Captures);
  bool hasJobs() const { return !Jobs.empty(); }
  const Command *linkJob() const;
  bool onlyLinks() const { return hasJobs() && linkJob() == Jobs.data(); }

  /// Returns the exit status. With \p Quietly, what it prints goes to log().
  llvm::Expected<int> run(bool Quietly);
  /// Runs all but the link, quietly, and writes nothing into the user's tree.
  /// With \p Ships, split debug information does go there. Returns the objects,
  /// or none if it fails.
  llvm::Expected<std::vector<RecordedObject>>
  makeTwins(const BuildWrapping &Request, bool Ships);
  const std::string &log() const { return Printed; }

  /// These add to \p Record what the run has made.
  llvm::Error recordObjects(RecordedRun &Record);
  llvm::Error recordLink(RecordedRun &Record);

private:
  llvm::Expected<int> runAside(bool Ships);
  llvm::Expected<int> runEach(llvm::ArrayRef<Command> Lines, bool Quietly);
  const Command *consumerOf(const Command &Job) const;
  llvm::Error recordUnit(const Command &Job, unsigned Index,
                         RecordedObject &Object);

  Command Line;
  llvm::StringRef Recording;
  /// Has this command's temporary files and IR.
  std::string Home;
  std::vector<Command> Jobs;
  /// All else that the driver said, and what quiet runs have printed.
  std::string Warnings, Printed;
  double Seconds = 0;
};

/// Adds \p Flags to the driver's \p Line, which need have no use for them.
void addFlags(Command &Line, Command Flags);

} // namespace poset

#endif // POSET_CAPTURE_WRAPPEDCOMMAND_H
