# Each folder is one library, which links only to the folders that it may use.
function(unhitch_folder name type)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(uh_${name} ${type} ${sources})
    target_include_directories(uh_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                 ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(uh_${name} PUBLIC ${arg_USES})
endfunction()

add_subdirectory(format)
add_subdirectory(writer)
add_subdirectory(drain)
add_subdirectory(recorder)

if(UNHITCH_TOOLS)
    add_subdirectory(collect)
    add_subdirectory(reader)
    add_subdirectory(import)
    add_subdirectory(query)
    add_subdirectory(export)
    add_subdirectory(cli)
endif()
