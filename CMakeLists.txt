cmake_minimum_required(VERSION 3.20)
project(llvm-poset VERSION 0.1.0 LANGUAGES C CXX)

option(POSET_BUILD_TESTS "Build the tests (needs GoogleTest and RapidCheck)" OFF)
option(POSET_BUILD_BENCHMARKS "Build the learner's benchmark (needs Google Benchmark)" OFF)
option(POSET_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Most of the time for a source goes on LLVM's headers.
option(CMAKE_UNITY_BUILD "Compile each library as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)
if(NOT LLVM_VERSION_MAJOR MATCHES "^(16|18|19|20|21|22)$")
  message(FATAL_ERROR "LLVM ${LLVM_PACKAGE_VERSION} is not supported. "
    "Install LLVM 16, or one from 18 to 22, and point -DLLVM_DIR at it.")
endif()
# The loader does not look where an LLVM from conda, or one's own, has its library.
set(CMAKE_INSTALL_RPATH ${LLVM_LIBRARY_DIR})
find_package(ZLIB REQUIRED)
find_package(LLD REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/lld)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

include(utils/cmake/AddPoset.cmake)

add_subdirectory(lib)
add_subdirectory(tools/llvm-poset-train)
include(utils/cmake/Install.cmake)
if(POSET_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(POSET_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(learner-benchmark utils/benchmark/Learner.cpp)
  target_link_libraries(learner-benchmark PRIVATE
    PosetLearn PosetSupport benchmark::benchmark)
endif()
