# libFuzzer targets. They parse their options with the command's own code.
set(command_sources ${cli_sources})
list(FILTER command_sources EXCLUDE REGEX "main\\.c$")
add_library(fuzz_support OBJECT harness.c mutate.c ../c/countdown.c ../c/sinks.c ${command_sources})
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_support PUBLIC berth_static PkgConfig::BERTH_JANSSON)
target_compile_options(fuzz_support PUBLIC -Wno-unused-parameter -Wno-missing-field-initializers)

foreach(name fuzz_hlo fuzz_csv fuzz_check)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
