# Each library uses only those above it.
add_poset_library(Support Files.cpp JSON.cpp Spawn.cpp)
add_poset_library(Order
  Compare.cpp Difference.cpp Domain.cpp Point.cpp Sampler.cpp Traversal.cpp)
add_poset_library(Spectrum Minimize.cpp PseudoBoolean.cpp Spectrum.cpp
  USES PosetOrder)
add_poset_library(Learn
  Assess.cpp Beam.cpp Correlation.cpp Fit.cpp Kernels.cpp Lasso.cpp
  OrderColumns.cpp Pursuit.cpp Searches.cpp Thesis.cpp
  USES PosetSpectrum)
# A fused multiply-add would round differently on the processors that have one.
target_compile_options(PosetLearn PRIVATE -ffp-contract=off)
add_poset_library(Model
  Builtin.cpp Choices.cpp Describe.cpp Names.cpp Plan.cpp Reader.cpp
  VocabularyJSON.cpp Writer.cpp
  USES PosetSpectrum PosetSupport)
embed_data(PosetModel models/size.poset models/speed.poset)
add_poset_library(Table CSV.cpp Numbers.cpp Table.cpp
  USES PosetModel ${CSV_LIBRARY})
add_poset_library(Pipeline
  Builder.cpp CarryOver.cpp Catalogue.cpp ChoiceCalls.cpp Drift.cpp
  GlobalOptions.cpp Guards.cpp Host.cpp Layout.cpp Optimize.cpp Promises.cpp
  Recipe.cpp Settings.cpp SlotBuilder.cpp Splice.cpp
  USES PosetModel)
target_include_directories(PosetPipeline PRIVATE ${PROJECT_SOURCE_DIR}/data)

add_library(LLVMPoset MODULE
  Plugin/HostVersion.cpp Plugin/LegacyPass.cpp Plugin/ModelSource.cpp
  Plugin/Plugin.cpp)
set_target_properties(LLVMPoset PROPERTIES PREFIX "")
target_link_libraries(LLVMPoset PRIVATE PosetPipeline)

add_poset_library(Program
  Archives.cpp Artifact.cpp Backend.cpp CommandLine.cpp CompileCommands.cpp
  Compiler.cpp Driver.cpp Gcc.cpp LinkMap.cpp Linker.cpp MachineCode.cpp
  ObjectSummary.cpp OneModule.cpp Profile.cpp Program.cpp Project.cpp
  PromiseCheck.cpp RecordedRun.cpp Recording.cpp Relocate.cpp Separate.cpp
  USES PosetPipeline lldELF lldWasm lldCommon)
target_include_directories(PosetProgram SYSTEM PRIVATE ${LLD_INCLUDE_DIRS})
add_poset_library(Measure
  CheckedFiles.cpp Fitter.cpp Machine.cpp Profiler.cpp Race.cpp Statistics.cpp
  Supervisor.cpp Workload.cpp
  USES PosetOrder PosetSupport Eigen3::Eigen)
add_poset_library(Evaluate
  Board.cpp Cluster.cpp Connection.cpp EvaluateRemotely.cpp Evaluator.cpp
  Focus.cpp Harness.cpp HarnessJSON.cpp Protocol.cpp Screen.cpp Shipment.cpp
  Trial.cpp Worker.cpp WorkerPool.cpp Workers.cpp
  USES PosetMeasure PosetProgram)
add_poset_library(Store TrialStore.cpp USES PosetEvaluate SQLite::SQLite3)
add_poset_library(Search
  Breeder.cpp EditSpace.cpp FunctionSearch.cpp Gpea.cpp History.cpp Increa.cpp
  PointSearch.cpp Prior.cpp Reduce.cpp Strategy.cpp
  USES PosetEvaluate PosetLearn)
add_poset_library(Train
  Baseline.cpp Check.cpp Effects.cpp Evidence.cpp Evolve.cpp Failures.cpp
  Files.cpp GccSession.cpp Incumbent.cpp Laboratory.cpp Libraries.cpp Outputs.cpp
  PairSwap.cpp Problem.cpp Script.cpp SearchLoop.cpp Session.cpp Suite.cpp
  Survey.cpp Thesis.cpp Train.cpp Verdict.cpp
  USES PosetSearch PosetStore Threads::Threads)
add_poset_library(Report
  Evolution.cpp Export.cpp Figures.cpp HTML.cpp Learnt.cpp Measured.cpp
  Noise.cpp Outcome.cpp Printable.cpp ProgressLine.cpp Record.cpp SVG.cpp
  Suite.cpp Text.cpp Thesis.cpp
  USES PosetTable PosetTrain)
embed_data(PosetReport report.css)
