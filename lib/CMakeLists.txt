# Each library uses only those above it, and sees only their headers.

# The mathematics.
add_poset_library(Support Files.cpp JSON.cpp)
add_poset_library(Order
  Compare.cpp Difference.cpp Domain.cpp Point.cpp Sampler.cpp Traversal.cpp)
add_poset_library(Spectrum
  Minimize.cpp PseudoBoolean.cpp Rules.cpp Spectrum.cpp
  USES PosetOrder)
add_poset_library(Learn
  Assess.cpp Beam.cpp Belief.cpp Correlation.cpp Draw.cpp Fit.cpp HeldOut.cpp
  Kernels.cpp Lasso.cpp OrderColumns.cpp Pursuit.cpp Searches.cpp Thesis.cpp
  USES PosetSpectrum)
# A fused multiply-add would round differently on the processors that have one.
target_compile_options(PosetLearn PRIVATE -ffp-contract=off)
add_poset_library(Statistics
  Estimate.cpp Race.cpp SequentialTest.cpp
  USES PosetOrder)
target_link_libraries(PosetStatistics PRIVATE Eigen3::Eigen)

# Models, and how they become passes.
add_poset_library(Model
  Builtin.cpp Choices.cpp Configuration.cpp Describe.cpp EffectsJSON.cpp
  Facts.cpp Plan.cpp PlanCodec.cpp Reader.cpp SharedOverrides.cpp Switches.cpp
  VocabularyJSON.cpp Writer.cpp
  USES PosetSpectrum PosetSupport)
embed_data(PosetModel
  models/size-aarch64.poset models/size-rv32.poset models/size-thumb1.poset
  models/size-thumb2.poset models/size-wasm32.poset models/size-x86_64.poset
  models/speed-x86_64.poset)
add_poset_library(Pipeline
  ApplyRules.cpp Builder.cpp CallSites.cpp CarryOver.cpp Catalogue.cpp
  ChoiceCalls.cpp CodeGenGate.cpp ConstantTime.cpp Drift.cpp FunctionFacts.cpp
  GlobalOptions.cpp Guards.cpp Holds.cpp Host.cpp Layout.cpp LinkPlan.cpp
  LoopHints.cpp Optimize.cpp PlainForms.cpp Promises.cpp ResolvedPlan.cpp
  Restrictions.cpp SecondVersions.cpp Settings.cpp SinkAddresses.cpp
  SlotBuilder.cpp Splice.cpp SpliceLink.cpp StockInlining.cpp
  USES PosetModel)
target_include_directories(PosetPipeline PRIVATE ${PROJECT_SOURCE_DIR}/data)

# What proposes, keeps and shows trials, and knows of no linker or process.
add_poset_library(Table
  CSV.cpp Numbers.cpp Table.cpp
  USES PosetLearn PosetModel ${CSV_LIBRARY})
add_poset_library(Trial
  Artifact.cpp Evidence.cpp Memory.cpp SampledBinary.cpp Trial.cpp
  USES PosetLearn PosetModel PosetStatistics)
add_poset_library(Store
  Decisions.cpp Delta.cpp StoreFile.cpp TrialStore.cpp
  USES PosetTrial SQLite::SQLite3 ${ZSTD_LIBRARY})
add_poset_library(Search
  Breeder.cpp CodeMap.cpp CorpusSearch.cpp FunctionSites.cpp FunctionTrials.cpp
  Gpea.cpp Increa.cpp Levers.cpp ModuleSite.cpp Mutator.cpp Prior.cpp Prune.cpp
  Reduce.cpp SiteSearch.cpp Strategy.cpp
  USES PosetPipeline PosetTrial)
target_compile_options(PosetSearch PRIVATE -ffp-contract=off)
embed_data(PosetSearch models/changes-O3.poset)
add_poset_library(Report
  Changes.cpp Evolution.cpp Export.cpp Figures.cpp Functions.cpp HTML.cpp
  Learnt.cpp Measured.cpp Memory.cpp Noise.cpp Outcome.cpp Printable.cpp
  ProgressLine.cpp Record.cpp SVG.cpp Suite.cpp Text.cpp Thesis.cpp
  USES PosetPipeline PosetStore PosetTable)
embed_data(PosetReport report.css)

# What measures code in memory, and the plugin, which can do so too.
add_poset_library(Image
  CallChains.cpp CompareCode.cpp CompareLayout.cpp ComparePromises.cpp
  CompareStack.cpp Decoder.cpp Describe.cpp FunctionReader.cpp ImagePair.cpp
  LibraryMembers.cpp ObjectReader.cpp Registers.cpp SourceFacts.cpp
  USES PosetPipeline PosetTrial)
add_poset_library(Measure
  Emit.cpp FunctionIndex.cpp IRDigests.cpp ObjectSummary.cpp PartMeter.cpp
  USES PosetImage)
add_poset_library(Tries
  Fork.cpp Tries.cpp TryBuilder.cpp
  USES PosetMeasure PosetSearch)
add_library(LLVMPoset MODULE
  Plugin/HostVersion.cpp Plugin/LegacyPass.cpp Plugin/ModelSource.cpp
  Plugin/Plugin.cpp)
add_library(LLVMPosetCapture MODULE Plugin/CapturePlugin.cpp Plugin/HostVersion.cpp)
foreach(plugin LLVMPoset LLVMPosetCapture)
  set_target_properties(${plugin} PROPERTIES PREFIX "")
endforeach()
target_link_libraries(LLVMPoset PRIVATE PosetTries)
target_link_libraries(LLVMPosetCapture PRIVATE PosetPipeline)
configure_file(Plugin/ld.lld.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/llvm-poset/ld.lld @ONLY)
file(CREATE_LINK ld.lld
  ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/llvm-poset/ld.lld-${LLVM_VERSION_MAJOR} SYMBOLIC)

# What builds and runs programs.
add_poset_library(Capture
  Archives.cpp BuildWatcher.cpp CommandLine.cpp CompileCommands.cpp
  CompilerWrapper.cpp Driver.cpp Gcc.cpp GccJob.cpp GccTranslation.cpp
  InstallTwin.cpp Link.cpp LinkInputs.cpp LinkerScript.cpp OneModule.cpp
  Program.cpp Project.cpp RecordedRun.cpp Recording.cpp Regions.cpp Relocate.cpp
  StandIn.cpp WatchedCompile.cpp WatchedProcess.cpp WrappedCommand.cpp
  USES PosetMeasure)
add_poset_library(Build
  Backend.cpp Binary.cpp CompileModule.cpp Compiler.cpp CompilerMidpoint.cpp
  CompilerPatch.cpp CompilerSample.cpp CompilerSizes.cpp DescribeImages.cpp
  Linker.cpp LinkMap.cpp MixCompilers.cpp ObjectCache.cpp Profile.cpp
  Separate.cpp StableDigest.cpp
  USES PosetCapture PosetMeasure lldELF lldWasm lldCommon)
target_include_directories(PosetBuild SYSTEM PRIVATE ${LLD_INCLUDE_DIRS})
add_poset_library(Run
  Benchmarks.cpp CheckedFiles.cpp Concurrency.cpp Descendants.cpp
  FunctionTimes.cpp Harness.cpp InputSizes.cpp Machine.cpp Metric.cpp
  Profiler.cpp Server.cpp Spawn.cpp Supervisor.cpp Workload.cpp
  USES PosetTrial)
add_poset_library(Remote
  Board.cpp BuildClient.cpp Cluster.cpp Connection.cpp FileBundle.cpp
  Protocol.cpp Worker.cpp WorkerPool.cpp
  USES PosetBuild PosetRun)
add_poset_library(Evaluate
  Evaluator.cpp ExternalBuilder.cpp FirstVersions.cpp InProcessBuilder.cpp
  Layouts.cpp SmallInputFilter.cpp TrialQueue.cpp TunableProgram.cpp
  USES PosetRemote Threads::Threads)

# What puts the two together.
add_poset_library(Train
  Baseline.cpp Budget.cpp Check.cpp Comparisons.cpp Contest.cpp Decide.cpp
  Effects.cpp Evolve.cpp Explore.cpp ExploreVerdict.cpp Failures.cpp
  FileChoice.cpp Findings.cpp Fingerprint.cpp Incumbent.cpp Leaders.cpp
  Libraries.cpp Outputs.cpp PlainClang.cpp Problem.cpp ProjectTests.cpp
  RecordedBuild.cpp ReproducerScript.cpp RoundSearch.cpp SearchLoop.cpp
  Staleness.cpp Suite.cpp Toolchain.cpp Train.cpp UsersBuild.cpp Verifier.cpp
  USES PosetEvaluate PosetSearch PosetStore)
target_compile_definitions(PosetTrain PRIVATE
  POSET_PROFDATA="${LLVM_TOOLS_BINARY_DIR}/llvm-profdata")
add_poset_library(Research PairSwap.cpp Sampling.cpp Thesis.cpp USES PosetTrain)
