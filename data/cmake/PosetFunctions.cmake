cmake_policy(VERSION 3.21)

# Sets <result> to why an enabled compiler cannot load the plugin, if one cannot.
function(_poset_find_mismatch result)
  get_property(version GLOBAL PROPERTY POSET_LLVM_VERSION)
  set(${result} "" PARENT_SCOPE)
  foreach(language C CXX)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED AND NOT compiler MATCHES "^Clang ${version}\\.")
      string(CONCAT message "llvm-poset needs Clang ${version}, but the ${language} "
        "compiler is ${compiler}. Configure a new build directory with "
        "CC=clang-${version} CXX=clang++-${version}.")
      set(${result} "${message}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

macro(_poset_parse_arguments options lists)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "${options};${ARGN}" "${lists}")
  foreach(option ${options})
    if(NOT arg_${option})
      message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION} needs ${option}")
    endif()
  endforeach()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION} does not take ${arg_UNPARSED_ARGUMENTS}")
  endif()
  _poset_find_mismatch(mismatch)
  if(mismatch)
    message(FATAL_ERROR "${mismatch}")
  endif()
  get_property(trainer GLOBAL PROPERTY POSET_TRAINER)
  if(NOT arg_MODEL MATCHES "^builtin:")
    cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  endif()
endmacro()

# Calls a function, given with its arguments, when every target is complete.
function(_poset_defer words)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL ${words})")
endfunction()

function(_poset_add_flags target response)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:@${response}>")
  target_link_options(${target} PRIVATE "$<$<LINK_LANGUAGE:C,CXX>:@${response}>")
endfunction()

# Others may link <library>, and cannot take bitcode. So its own code stays as it
# is, and the tuned code goes beside that.
function(_poset_embed_bitcode library response)
  get_property(version GLOBAL PROPERTY POSET_LLVM_VERSION)
  if(version LESS 18)
    message(FATAL_ERROR "The model's LTO would turn ${library} into bitcode. "
      "With Clang ${version}, build with 'llvm-poset-train apply' instead.")
  endif()
  foreach(language C CXX)
    get_property(launcher TARGET ${library} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${library} PROPERTY ${language}_COMPILER_LAUNCHER sh
      "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed-bitcode.sh" "${response}" "${CMAKE_OBJCOPY}"
      ${launcher})
  endforeach()
  # Make notices a new definition, but not a new launcher.
  string(MD5 name "${response}")
  target_compile_definitions(${library} PRIVATE POSET_MODEL_${name})
endfunction()

# Gives the model to each library of this project that goes into <target>.
function(_poset_optimize_libraries target model response)
  file(STRINGS "${response}" uses_lto REGEX "^\"-flto")
  set(queue ${target})
  set(seen "")
  while(NOT queue STREQUAL "")
    list(POP_FRONT queue library)
    if(NOT TARGET "${library}" OR library IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${library})
    foreach(property ALIASED_TARGET IMPORTED TYPE POSET_MODEL
        LINK_LIBRARIES INTERFACE_LINK_LIBRARIES SOURCES)
      get_property(own_${property} TARGET ${library} PROPERTY ${property})
    endforeach()
    # Any word of a generator expression may be a target.
    string(REGEX MATCHALL "TARGET_OBJECTS:[^>]*" objects "${own_SOURCES}")
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names
      "${own_ALIASED_TARGET};${own_LINK_LIBRARIES};${own_INTERFACE_LINK_LIBRARIES};${objects}")
    list(APPEND queue ${names})
    if(own_ALIASED_TARGET OR own_IMPORTED OR NOT own_TYPE MATCHES "^(STATIC|SHARED|OBJECT)_")
      continue()
    elseif(NOT own_POSET_MODEL)
      set_property(TARGET ${library} PROPERTY POSET_MODEL "${model}")
      if(uses_lto AND NOT own_TYPE STREQUAL SHARED_LIBRARY)
        _poset_embed_bitcode(${library} "${response}")
        file(APPEND "${response}" "--start-no-unused-arguments -Wl,--fat-lto-objects --end-no-unused-arguments\n")
      else()
        _poset_add_flags(${library} "${response}")
      endif()
    elseif(NOT own_POSET_MODEL STREQUAL model)
      message(WARNING "${library} is built with '${own_POSET_MODEL}', so ${target} "
        "gains nothing there from '${model}'.")
    endif()
  endwhile()
endfunction()

function(_poset_check_applied target model)
  get_property(applied TARGET ${target} PROPERTY POSET_MODEL)
  if(NOT applied STREQUAL model)
    message(WARNING "'${model}' is trained for ${target}, which is not built with it. "
      "Call poset_optimize(${target} MODEL ...).")
  endif()
endfunction()

# poset_optimize(<target> MODEL <file> [TRIES <count>])
# Compiles and links the target with the model, and again whenever that changes.
function(poset_optimize target)
  _poset_parse_arguments(MODEL "" TRIES)
  if(NOT DEFINED arg_TRIES)
    set(arg_TRIES 0)
  endif()
  set_property(TARGET ${target} PROPERTY POSET_MODEL "${arg_MODEL}")
  if(POSET_TRAINING)
    return()
  endif()
  if(NOT arg_MODEL MATCHES "^builtin:")
    # A glob is the one way to wait for a file that may not exist yet.
    string(REGEX REPLACE "[][*?]" "?" pattern "${arg_MODEL}")
    file(GLOB found CONFIGURE_DEPENDS "${pattern}")
    if(NOT EXISTS "${arg_MODEL}")
      message(WARNING "There is no model '${arg_MODEL}' yet, so ${target} is not tuned.")
      return()
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${arg_MODEL}")
  endif()
  execute_process(COMMAND "${trainer}" flags "${arg_MODEL}" --format=rsp "--tries=${arg_TRIES}"
    OUTPUT_VARIABLE flags ERROR_VARIABLE error RESULT_VARIABLE status)
  if(status)
    message(FATAL_ERROR "${error}")
  endif()
  # CMake would split and reorder the flags themselves. The file is named after
  # them and the model, so that a new model or profile changes the command.
  if(NOT arg_MODEL MATCHES "^builtin:")
    file(MD5 "${arg_MODEL}" digest)
  endif()
  string(MD5 name "${flags}${digest}")
  set(response "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/poset-${name}.rsp")
  file(WRITE "${response}" "${flags}")
  _poset_add_flags(${target} "${response}")

  # Such a model was trained on the target with its libraries, and changes no
  # file that it does not list. Those may be linked further on.
  if(NOT arg_MODEL MATCHES "^builtin:")
    file(STRINGS "${arg_MODEL}" lists_files REGEX "\"only-sources\"" LIMIT_COUNT 1)
  endif()
  if(lists_files)
    _poset_defer("_poset_optimize_libraries ${target} [==[${arg_MODEL}]==] [==[${response}]==]")
  endif()
endfunction()

# Writes a script that configures another directory as this one is, but with the
# trainer watching its compilers.
function(_poset_write_initial_cache path)
  get_property(trainer GLOBAL PROPERTY POSET_TRAINER)
  get_cmake_property(names CACHE_VARIABLES)
  set(script "")
  foreach(name IN LISTS names)
    get_property(type CACHE "${name}" PROPERTY TYPE)
    if(NOT type MATCHES "INTERNAL|STATIC" AND NOT name STREQUAL "FETCHCONTENT_BASE_DIR")
      string(APPEND script "set([==[${name}]==] [==[$CACHE{${name}}]==] CACHE STRING \"\")\n")
    endif()
  endforeach()
  foreach(step C_COMPILER CXX_COMPILER C_LINKER CXX_LINKER)
    string(APPEND script
      "set(CMAKE_${step}_LAUNCHER [==[${trainer}]==] record CACHE STRING \"\" FORCE)\n")
  endforeach()
  file(WRITE "${path}" "${script}set(POSET_TRAINING ON CACHE BOOL \"\" FORCE)\n")
endfunction()

# poset_add_training(<name> TARGET <target> MODEL <file> [OPTIONS <option>...])
# Adds a target, outside "all", that trains the model in a build of its own.
function(poset_add_training name)
  _poset_parse_arguments("TARGET;MODEL" OPTIONS)
  if(CMAKE_VERSION VERSION_LESS 3.24)
    message(FATAL_ERROR "poset_add_training needs CMake 3.24")
  endif()
  set(home "${CMAKE_CURRENT_BINARY_DIR}/${name}.poset-training")
  _poset_write_initial_cache("${home}/cache.cmake")
  _poset_defer("_poset_check_applied ${arg_TARGET} [==[${arg_MODEL}]==]")
  # Paths reach the shell as variables, so that none needs quoting.
  string(CONCAT build
    [["$POSET_CMAKE" -S "$POSET_SOURCE" -B "$POSET_HOME/build" --fresh ]]
    [[-G "$POSET_GENERATOR" -C "$POSET_HOME/cache.cmake" && ]]
    [["$POSET_CMAKE" --build "$POSET_HOME/build" --clean-first ]]
    "--config '$<CONFIG>' --target ${arg_TARGET}")
  add_custom_target(${name}
    COMMAND "${CMAKE_COMMAND}" -E env "POSET_CMAKE=${CMAKE_COMMAND}"
      "POSET_SOURCE=${CMAKE_SOURCE_DIR}" "POSET_HOME=${home}"
      "POSET_GENERATOR=${CMAKE_GENERATOR}"
      "${trainer}" --build "${build}" -o "${arg_MODEL}" --store "${home}/trials.db"
      --failures "${home}/failures"
      --exe "${home}/build/$<PATH:RELATIVE_PATH,$<TARGET_FILE:${arg_TARGET}>,${CMAKE_BINARY_DIR}>"
      ${arg_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES_TERMINAL VERBATIM)
endfunction()
