find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(POSET_LIT NAMES lit.py lit NO_DEFAULT_PATH REQUIRED
  PATHS ${LLVM_INSTALL_PREFIX}/build/utils/lit ${LLVM_TOOLS_BINARY_DIR}
    /usr/lib/llvm-19/build/utils/lit)

add_executable(PosetTests
  unit/BeliefTest.cpp unit/BudgetTest.cpp unit/CallSitesTest.cpp
  unit/CatalogueTest.cpp unit/CompilerTest.cpp
  unit/DomainTest.cpp unit/EvaluatorTest.cpp unit/EvolutionTest.cpp
  unit/FragmentTest.cpp unit/LeadersTest.cpp unit/LearnTest.cpp
  unit/MetricTest.cpp unit/ModelTest.cpp
  unit/OrderTest.cpp unit/RaceTest.cpp unit/ReduceTest.cpp unit/ReportTest.cpp
  unit/SearchLoopTest.cpp unit/SearchTest.cpp unit/SpectrumTest.cpp
  unit/StoreTest.cpp unit/SupervisorTest.cpp unit/ThesisTest.cpp
  unit/VerifierTest.cpp unit/WorkerPoolTest.cpp)
target_link_libraries(PosetTests PRIVATE
  PosetReport PosetTrain GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY})
# RapidCheck reports a failed property by throwing.
set_source_files_properties(unit/OrderTest.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions)
# GCC takes the files of a unity build for headers, and warns of their fixtures.
target_compile_options(PosetTests PRIVATE
  -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_compile_definitions(PosetTests PRIVATE
  POSET_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
add_test(NAME unit COMMAND PosetTests --gtest_brief=1)
set_tests_properties(unit PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

add_executable(legacy-host LegacyHost.cpp)
target_link_libraries(legacy-host PRIVATE PosetOptions)
add_library(other-plugin MODULE OtherPlugin.cpp)
target_link_libraries(other-plugin PRIVATE PosetOptions)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit
  COMMAND Python3::Interpreter ${POSET_LIT} -v ${CMAKE_CURRENT_BINARY_DIR})
