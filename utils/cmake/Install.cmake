# The tool finds the plugin in ../lib, and the package finds the tool the same
# way. So an install can be moved, and the build tree works as one.
include(CMakePackageConfigHelpers)
set(package lib/cmake/Poset)
configure_package_config_file(data/cmake/PosetConfig.cmake.in
  ${package}/PosetConfig.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(${package}/PosetConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
configure_file(data/cmake/PosetFunctions.cmake ${package} COPYONLY)
configure_file(data/cmake/embed-bitcode.sh ${package} COPYONLY)

set_target_properties(llvm-poset-train LLVMPoset LLVMPosetCapture PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS llvm-poset-train DESTINATION bin)
install(TARGETS LLVMPoset LLVMPosetCapture DESTINATION lib)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/llvm-poset DESTINATION lib
  USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package}/ DESTINATION ${package})
configure_file(include/poset-choices.h include/poset-choices.h COPYONLY)
install(FILES include/poset-choices.h DESTINATION include)
install(DIRECTORY data/examples data/models data/passes DESTINATION share/llvm-poset)
foreach(name size speed)
  install(FILES data/models/${name}-x86_64.poset
    DESTINATION share/llvm-poset/models RENAME ${name}.poset)
endforeach()
add_custom_command(OUTPUT llvm-poset-train.1 completion.bash
  COMMAND llvm-poset-train --print-man-page > llvm-poset-train.1
  COMMAND llvm-poset-train --print-completion > completion.bash
  DEPENDS llvm-poset-train)
add_custom_target(manual ALL DEPENDS llvm-poset-train.1 completion.bash)
install(FILES ${PROJECT_BINARY_DIR}/llvm-poset-train.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/completion.bash
  DESTINATION share/bash-completion/completions RENAME llvm-poset-train)
install(FILES README.md DESTINATION share/doc/llvm-poset)
install(DIRECTORY docs DESTINATION share/doc/llvm-poset)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The llvm-poset developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Choose and order LLVM's passes for each program")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A trainer and a clang plugin that tune a C or C++ program for speed or size.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# dpkg-shlibdeps finds libLLVM only by chance: two packages own a path to it, and it
# picks one in hash order.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "clang-${LLVM_VERSION_MAJOR}, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS lld-${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
