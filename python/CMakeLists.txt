# The wheel: the command, and an extension module. Both hold the library and Jansson statically.
cmake_minimum_required(VERSION 4.4)
project(berth_python LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
set(CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_STATIC_LIBRARY_SUFFIX})
add_subdirectory(.. library EXCLUDE_FROM_ALL)
set_target_properties(berth PROPERTIES EXCLUDE_FROM_ALL OFF)

set(header ${PROJECT_SOURCE_DIR}/../include/berth.h)
add_custom_command(
  OUTPUT _native.c
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/emit_binding.py _native.c ${header}
  DEPENDS emit_binding.py ${header})

# cffi's source keeps to the stable ABI by itself, so one wheel serves every later Python.
add_library(_native MODULE _native.c)
set_target_properties(_native PROPERTIES PREFIX "" SUFFIX .abi3.so C_VISIBILITY_PRESET hidden)
target_link_libraries(_native PRIVATE Python::Module berth::berth)
# Another Jansson or berth in the process must not take the place of these.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
# Debian builds libjansson.a for executables, so it cannot refer to libc's `stdin` from a module.
# It does so only in json_loadf, which berth never calls; emit_binding.py defines a stand-in.
target_link_options(_native PRIVATE LINKER:--wrap=stdin)

install(TARGETS _native DESTINATION berth)
install(TARGETS berth DESTINATION ${SKBUILD_SCRIPTS_DIR})
