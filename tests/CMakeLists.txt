# Each c/test_*.c is a cmocka program; the other files of c/ are helpers that all of them link.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB programs CONFIGURE_DEPENDS c/test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS c/*.c)
list(REMOVE_ITEM helpers ${programs})

add_library(test_support STATIC ${helpers})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC berth_static PkgConfig::CMOCKA PkgConfig::BERTH_JANSSON m)
target_compile_options(test_support PUBLIC -Wno-unused-parameter -Wno-missing-field-initializers)

foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
