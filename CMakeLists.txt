cmake_minimum_required(VERSION 3.21)
project(unhitch VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A frame profiler that says why a frame was slow")

option(UNHITCH_TOOLS "Build the unhitch command, not only the recorder" ${PROJECT_IS_TOP_LEVEL})
option(UNHITCH_DEMO "Build the demo" OFF)
option(UNHITCH_TESTS "Build the tests" OFF)
option(UNHITCH_BENCH "Build the benchmarks" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")

include(GNUInstallDirs)
find_package(Threads REQUIRED)
if(UNHITCH_TOOLS)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0>=2.70)
    pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
    pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
    pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
endif()

add_subdirectory(src)

if(UNHITCH_DEMO)
    add_subdirectory(examples)
endif()
if(UNHITCH_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(UNHITCH_BENCH)
    add_subdirectory(bench)
endif()
