# A file that is named after an OS is only built there.
if(WIN32)
    set(other_os linux)
else()
    set(other_os windows)
endif()

# Each folder is one library, which links only to the folders that it may use.
function(unhitch_folder name type)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    list(FILTER sources EXCLUDE REGEX "_${other_os}\\.c$")
    add_library(uh_${name} ${type} ${sources})
    target_include_directories(uh_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                 ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(uh_${name} PUBLIC ${arg_USES})
endfunction()

# What goes into a profiled program is built by that program's compiler: MSVC, or a robot's cross
# compiler.
block()
    set(CMAKE_C_STANDARD 17)
    add_subdirectory(format)
    add_subdirectory(writer)
    add_subdirectory(drain)
    add_subdirectory(recorder)
endblock()

if(UNHITCH_TOOLS)
    add_subdirectory(preload)
    add_subdirectory(collect)
    add_subdirectory(reader)
    add_subdirectory(import)
    add_subdirectory(query)
    add_subdirectory(export)
    add_subdirectory(server)
    add_subdirectory(cli)
endif()
