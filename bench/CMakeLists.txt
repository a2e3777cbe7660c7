add_library(bench_clock STATIC clock.c pacing.c)
target_link_libraries(bench_clock PUBLIC m)

add_executable(bench-measure measure.c)
target_link_libraries(bench-measure PRIVATE bench_clock)

add_executable(bench-chrome-json chrome_json.c)

add_executable(bench-churn churn.c)
target_link_libraries(bench-churn PRIVATE bench_clock)

add_executable(bench-memtrace memtrace.c memtrace_pen.c)

add_executable(bench-make-trace make_trace.c pen.c shapes.c)
target_link_libraries(bench-make-trace PRIVATE uh_reader)

add_executable(bench-workload workload.c scene.c)
target_link_libraries(bench-workload PRIVATE bench_clock unhitch::unhitch)

add_executable(bench-modes modes.c)
target_link_libraries(bench-modes PRIVATE bench_clock unhitch::unhitch)

add_executable(bench-modes-shared modes.c)
target_link_libraries(bench-modes-shared PRIVATE bench_clock unhitch::shared)

add_executable(bench-strain strain.c)
target_link_libraries(bench-strain PRIVATE bench_clock unhitch::unhitch)

# Tracy is a peer to compare with, and only measured where it is installed.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    find_package(Tracy CONFIG QUIET)
endif()
if(Tracy_FOUND)
    add_subdirectory(tracy)
endif()
