# The help lists each topic's options in this order.
add_executable(llvm-poset-train
  llvm-poset-train.cpp ApplyCommand.cpp CheckCommand.cpp EvolutionOptions.cpp
  FitCommand.cpp FlagsCommand.cpp Help.cpp WorkloadOptions.cpp
  ConstraintOptions.cpp MachineOptions.cpp ProgramOptions.cpp ReportCommands.cpp
  SuiteCommand.cpp SwapCommand.cpp ThesisOptions.cpp TrainCommand.cpp)
target_link_libraries(llvm-poset-train PRIVATE PosetReport PosetResearch)
target_compile_definitions(llvm-poset-train PRIVATE
  POSET_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang")
add_dependencies(llvm-poset-train LLVMPoset LLVMPosetCapture)

# CMake takes what comes before "clang" or "cc" for a prefix of ar and the like.
set(wrappers clang clang++)
set(modes gcc g++)
foreach(wrapper mode IN ZIP_LISTS wrappers modes)
  set(path ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${wrapper}-poset)
  configure_file(wrapper.sh.in ${path} @ONLY)
  install(PROGRAMS ${path} DESTINATION bin)
endforeach()
