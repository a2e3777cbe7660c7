unhitch_folder(recorder OBJECT USES uh_drain)

# What programs link to: the recorder and all that it uses, in one library.
foreach(type STATIC SHARED)
    string(TOLOWER unhitch_${type} target)
    add_library(${target} ${type} $<TARGET_OBJECTS:uh_recorder> $<TARGET_OBJECTS:uh_drain>
                                  $<TARGET_OBJECTS:uh_writer> $<TARGET_OBJECTS:uh_format>)
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE Threads::Threads)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME unhitch)
endforeach()

set_target_properties(unhitch_static PROPERTIES EXPORT_NAME unhitch)
set_target_properties(unhitch_shared PROPERTIES EXPORT_NAME shared
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The recording outlives the plugin that brought the library in.
target_link_options(unhitch_shared PRIVATE LINKER:-z,nodelete)

add_library(unhitch::unhitch ALIAS unhitch_static)
add_library(unhitch::shared ALIAS unhitch_shared)
