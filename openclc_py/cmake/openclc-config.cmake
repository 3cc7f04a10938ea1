# openclc_add_executable(NAME SOURCE... [OPTIONS FLAG...])
# openclc_add_library(NAME [STATIC | SHARED] SOURCE... [HEADER FILE] [PYTHON_MODULE FILE]
#                     [OPTIONS FLAG...])
#
# Each makes an ordinary target. openclc compiles its kernel files to objects, and CMake the rest.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(openclc_FOUND FALSE)
  set(openclc_NOT_FOUND_MESSAGE "openclc needs CMake 3.20 or later, to follow headers")
  return()
endif()
cmake_policy(VERSION 3.20)

# This file is in lib/python3.X/site-packages/openclc_py/cmake of the command's environment.
find_program(OPENCLC_EXECUTABLE openclc HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin" REQUIRED)

function(openclc_add_executable target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" OPTIONS)
  add_executable(${target})
  _openclc_add_sources(${target} "${given_UNPARSED_ARGUMENTS}" "${given_OPTIONS}")
endfunction()

function(openclc_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 given "STATIC;SHARED" "HEADER;PYTHON_MODULE" OPTIONS)
  if(given_SHARED)
    add_library(${target} SHARED)
  elseif(given_STATIC)
    add_library(${target} STATIC)
  else()
    add_library(${target})
  endif()
  _openclc_add_sources(${target} "${given_UNPARSED_ARGUMENTS}" "${given_OPTIONS}")

  set(own "${CMAKE_CURRENT_BINARY_DIR}/${target}.openclc")
  if(given_HEADER)
    # In a folder of its own, so that callers find no other header there.
    cmake_path(ABSOLUTE_PATH given_HEADER BASE_DIRECTORY "${own}/include" OUTPUT_VARIABLE header)
    _openclc_generate(${target} "${first_kernels}" "${header}" "--emit=header;${given_OPTIONS}")
    cmake_path(GET header PARENT_PATH folder)
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
    set_property(TARGET ${target} APPEND PROPERTY PUBLIC_HEADER "${header}")
  endif()
  if(given_PYTHON_MODULE)
    cmake_path(ABSOLUTE_PATH given_PYTHON_MODULE BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
               OUTPUT_VARIABLE module)
    _openclc_generate(${target} "${first_kernels}" "${module}" "--emit=python;${given_OPTIONS}")
  endif()
endfunction()

# Sets first_kernels to the first kernel file.
function(_openclc_add_sources target sources options)
  set(own "${CMAKE_CURRENT_BINARY_DIR}/${target}.openclc")
  set(headers "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../emit/include")
  set(objects)
  foreach(source IN LISTS sources)
    if(NOT source MATCHES "\\.(cl|ocl|clpp|clcpp|cu)$")
      target_sources(${target} PRIVATE "${source}")
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    # Two folders may have files of one name.
    list(LENGTH objects number)
    set(object "${own}/${number}-${name}.o")
    _openclc_generate(${target} "${source}" "${object}" "-c;${options}")
    _openclc_language_of("${source}" language)
    # The language picks the linker, for this target and for those that link it.
    set_source_files_properties("${object}" PROPERTIES EXTERNAL_OBJECT TRUE LANGUAGE ${language})
    if(NOT objects)
      set(first_kernels "${source}" PARENT_SCOPE)
      set(compiler "${CMAKE_${language}_COMPILER}")
    endif()
    if(source MATCHES "\\.cu$")
      target_compile_options(${target} PRIVATE "-I${headers}/cuda")
    endif()
    list(APPEND objects "${object}")
  endforeach()
  if(NOT objects)
    message(FATAL_ERROR "${target} has no kernel file: .cl, .ocl, .clpp or .cu")
  endif()

  add_custom_command(
    OUTPUT "${own}/runtime.o"
    COMMAND "${OPENCLC_EXECUTABLE}" -dlink -ccbin "${compiler}" ${objects} -o "${own}/runtime.o"
    DEPENDS ${objects}
    VERBATIM)
  target_sources(${target} PRIVATE "${own}/runtime.o")
  # As an include folder it would reach device code too, which must pass over these headers.
  target_compile_options(${target} PRIVATE "-isystem${headers}")
  # target_link_libraries would bind the user to one of its two signatures.
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    set_property(TARGET ${target} APPEND PROPERTY ${property} m pthread ${CMAKE_DL_LIBS})
  endforeach()
endfunction()

function(_openclc_generate target source output options)
  _openclc_language_of("${source}" language)
  set(flags_DEBUG -g)
  set(flags_RELEASE -O3 -DNDEBUG)
  set(flags_RELWITHDEBINFO -g -O2 -DNDEBUG)
  set(flags_MINSIZEREL -Os -DNDEBUG)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(prefix_C gnu)
  set(prefix_CXX gnu++)
  set(standard "$<TARGET_PROPERTY:${target},${language}_STANDARD>")
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(defines "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  string(MD5 key "${output}")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${target}.openclc/${key}.d")
  cmake_path(GET output PARENT_PATH folder)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}" "${CMAKE_CURRENT_BINARY_DIR}/${target}.openclc"
    COMMAND "${OPENCLC_EXECUTABLE}" -ccbin "${CMAKE_${language}_COMPILER}" ${flags_${type}}
            "$<$<BOOL:${standard}>:-std=${prefix_${language}}${standard}>"
            "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
            "$<$<BOOL:${defines}>:-D$<JOIN:${defines},;-D>>"
            ${options} "${source}" -o "${output}" -MF "${depfile}"
    DEPENDS "${source}" "${OPENCLC_EXECUTABLE}"
    DEPFILE "${depfile}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

function(_openclc_language_of source result)
  set(language CXX)
  if(source MATCHES "\\.o?cl$")
    set(language C)
  endif()
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "${source} needs the language ${language}; add it to project()")
  endif()
  set(${result} ${language} PARENT_SCOPE)
endfunction()
