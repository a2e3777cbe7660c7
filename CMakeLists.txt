cmake_minimum_required(VERSION 4.4)
project(unhitch VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A frame profiler that says why a frame was slow")

option(UNHITCH_TOOLS "Build the unhitch command, not only the recorder" ${PROJECT_IS_TOP_LEVEL})
option(UNHITCH_DEMO "Build the demo" OFF)
option(UNHITCH_TESTS "Build the tests" OFF)
option(UNHITCH_BENCH "Build the benchmarks" OFF)

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed, under the prefix")
endif()
include(GNUInstallDirs)
find_package(Threads REQUIRED)
if(UNHITCH_TOOLS)
    if((CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16) OR
       (CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_LESS 22))
        message(FATAL_ERROR "The unhitch command needs GCC 16 or Clang 22, and "
                "${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}. "
                "The recorder alone (-DUNHITCH_TOOLS=OFF) does not.")
    endif()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0>=2.70)
    pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
    pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
    pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
    pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
endif()

add_subdirectory(src)
include(cmake/install.cmake)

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
