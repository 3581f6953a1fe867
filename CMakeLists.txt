cmake_minimum_required(VERSION 3.21)
file(STRINGS include/berth.h version_line REGEX "define BERTH_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(berth VERSION ${version} DESCRIPTION "A static memory planner for ML programs" LANGUAGES C)

option(BERTH_TESTS "Build the tests" OFF)
option(BERTH_FUZZ "Build the fuzz targets; needs clang and BERTH_SANITIZE" OFF)
option(BERTH_INSTALL "Build the command and both libraries, and install them" ${PROJECT_IS_TOP_LEVEL})
option(BERTH_WERROR "Treat warnings as errors" OFF)
set(BERTH_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(BERTH_JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would make a search depend on the machine.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -ffp-contract=off $<$<BOOL:${BERTH_WERROR}>:-Werror>)
if(BERTH_SANITIZE)
  add_compile_options(-fsanitize=${BERTH_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${BERTH_SANITIZE})
endif()
if(BERTH_FUZZ)
  # Tracing each comparison as well would make the searches several times slower.
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
endif()

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${cli_sources})

set(page_folder ${PROJECT_SOURCE_DIR}/src/report/page)
set(page_source ${PROJECT_BINARY_DIR}/page_files.c)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
add_custom_command(OUTPUT ${page_source} DEPENDS ${page_files} cmake/embed-page.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} -DOUTPUT=${page_source}
                           -P ${PROJECT_SOURCE_DIR}/cmake/embed-page.cmake)

add_library(berth_objects OBJECT ${library_sources} ${page_source})
set_target_properties(berth_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(berth_objects PRIVATE include src)
target_link_libraries(berth_objects PRIVATE PkgConfig::BERTH_JANSSON)

add_library(berth_static STATIC $<TARGET_OBJECTS:berth_objects>)
add_library(berth_shared SHARED $<TARGET_OBJECTS:berth_objects>)
set_target_properties(berth_static PROPERTIES EXPORT_NAME berth)
set_target_properties(berth_shared PROPERTIES EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(library berth_static berth_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME berth)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${BERTH_JANSSON_LINK_LIBRARIES} Threads::Threads m)
endforeach()
add_library(berth::berth ALIAS berth_static)
add_library(berth::shared ALIAS berth_shared)

add_executable(berth ${cli_sources})
target_link_libraries(berth PRIVATE berth_static)

if(BERTH_INSTALL)
  include(cmake/install.cmake)
else()
  # A parent project builds only what it links.
  set_target_properties(berth berth_objects berth_static berth_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(BERTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BERTH_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
