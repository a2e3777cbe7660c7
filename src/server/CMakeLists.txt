unhitch_folder(server STATIC USES uh_export PkgConfig::microhttpd)

# The page is built from a copy of its sources, so that a developer's node_modules is left alone.
function(is_node_26 result node)
    execute_process(COMMAND ${node} -p process.versions.node OUTPUT_VARIABLE version)
    if(NOT version VERSION_GREATER_EQUAL 26)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(UNHITCH_NODE NAMES node nodejs VALIDATOR is_node_26)
if(NOT UNHITCH_NODE)
    message(FATAL_ERROR "Building the viewer needs Node.js 26 or later.")
endif()
find_program(UNHITCH_NPM npm REQUIRED)
set(viewer ${PROJECT_SOURCE_DIR}/viewer)
set(stage ${CMAKE_CURRENT_BINARY_DIR}/viewer)
set(manifests ${viewer}/package.json ${viewer}/package-lock.json)
set(outer_sources ${viewer}/build.mjs ${viewer}/index.html ${viewer}/tsconfig.json)
file(GLOB_RECURSE inner_sources CONFIGURE_DEPENDS ${viewer}/src/*)
file(MAKE_DIRECTORY ${stage})

add_custom_command(OUTPUT ${stage}/installed
    COMMENT "Installing the viewer's packages"
    DEPENDS ${manifests}
    WORKING_DIRECTORY ${stage}
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${UNHITCH_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
            --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch installed
    VERBATIM)

add_custom_command(OUTPUT ${stage}/dist/viewer.js
    COMMENT "Building the viewer"
    DEPENDS ${stage}/installed ${outer_sources} ${inner_sources}
    WORKING_DIRECTORY ${stage}
    COMMAND ${CMAKE_COMMAND} -E rm -rf src dist
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${viewer}/src src
    COMMAND ${CMAKE_COMMAND} -E copy ${outer_sources} .
    COMMAND ${UNHITCH_NODE} build.mjs dist
    VERBATIM)

add_custom_target(uh_page DEPENDS ${stage}/dist/viewer.js)
add_dependencies(uh_server uh_page)
set_source_files_properties(page.c PROPERTIES COMPILE_OPTIONS --embed-dir=${stage}/dist
                                              OBJECT_DEPENDS ${stage}/dist/viewer.js)
