# The same workloads as C++, in which Tracy's zones are inlined and at their fastest. A source's
# language is set per folder, hence this one.
set(sources ../workload.c ../scene.c)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)

add_executable(bench-workload-tracy ${sources})
target_compile_definitions(bench-workload-tracy PRIVATE BENCH_TRACY)
target_link_libraries(bench-workload-tracy PRIVATE bench_clock Tracy::TracyClient)
target_compile_features(bench-workload-tracy PRIVATE cxx_std_20)
