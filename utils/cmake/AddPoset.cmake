# expose_headers(<target> <scope> <name>)
# Lets the target include Poset/<name>. No target sees all of include/, so a
# library can include only the headers of those that it uses.
function(expose_headers target scope name)
  set(directory ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${directory}/Poset)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/Poset/${name}
    ${directory}/Poset/${name} SYMBOLIC)
  target_include_directories(${target} ${scope} ${directory})
endfunction()

# What every target of the project is compiled with.
add_library(PosetOptions INTERFACE)
target_compile_features(PosetOptions INTERFACE cxx_std_17)
expose_headers(PosetOptions INTERFACE Compat.h)
target_include_directories(PosetOptions SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
separate_arguments(llvm_definitions NATIVE_COMMAND ${LLVM_DEFINITIONS})
target_compile_options(PosetOptions INTERFACE
  ${llvm_definitions} -fno-exceptions -Wall -Wextra
  -Wno-missing-field-initializers $<$<BOOL:${POSET_WERROR}>:-Werror>
  "SHELL:-include Poset/Compat.h")
# What later versions deprecate has no replacement in 16.
if(LLVM_VERSION_MAJOR GREATER 19)
  target_compile_options(PosetOptions INTERFACE -Wno-deprecated-declarations)
endif()
target_compile_definitions(PosetOptions INTERFACE
  POSET_VERSION="${PROJECT_VERSION}")
target_link_libraries(PosetOptions INTERFACE LLVM)

# add_poset_library(<Name> <source>... [USES <library>...])
# Makes the static library Poset<Name> from sources in lib/<Name>. It can use
# only libraries that were added before it.
function(add_poset_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${name}/)
  foreach(used IN LISTS arg_USES)
    if(used MATCHES ^Poset AND NOT TARGET ${used})
      message(FATAL_ERROR "Poset${name} uses ${used}, which is a later layer")
    endif()
  endforeach()
  add_library(Poset${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(Poset${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(Poset${name} PUBLIC PosetOptions ${arg_USES})
  expose_headers(Poset${name} PUBLIC ${name})
endfunction()

# embed_data(<target> <file in data>...)
# Lets the target include each file's text, as a string literal, from <name>.inc.
function(embed_data target)
  foreach(file IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/data/${file})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    cmake_path(GET path FILENAME name)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"data(@text@)data\"" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
