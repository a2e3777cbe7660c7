unhitch_folder(recorder OBJECT USES uh_drain)

# A DLL's functions are marked for export, which those of a static library must not be.
set(STATIC_recorder uh_recorder)
set(SHARED_recorder uh_recorder)
if(WIN32)
    unhitch_folder(recorder_dll OBJECT USES uh_drain)
    target_compile_definitions(uh_recorder_dll PRIVATE UNHITCH_MAKING_DLL)
    set(SHARED_recorder uh_recorder_dll)
endif()

# What programs link to: the recorder and all that it uses, in one library.
foreach(type STATIC SHARED)
    string(TOLOWER unhitch_${type} target)
    add_library(${target} ${type} $<TARGET_OBJECTS:${${type}_recorder}> $<TARGET_OBJECTS:uh_drain>
                                  $<TARGET_OBJECTS:uh_writer> $<TARGET_OBJECTS:uh_format>)
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE $<IF:$<BOOL:${WIN32}>,ws2_32,Threads::Threads>)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME unhitch)
endforeach()

set_target_properties(unhitch_static PROPERTIES EXPORT_NAME unhitch)
set_target_properties(unhitch_shared PROPERTIES EXPORT_NAME shared
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(WIN32)
    target_compile_definitions(unhitch_shared INTERFACE UNHITCH_DLL)
    # With MSVC, the import library would have the static one's name.
    set_target_properties(unhitch_shared PROPERTIES PREFIX "" ARCHIVE_OUTPUT_NAME unhitch_dll)
else()
    # The recording outlives the plugin that brought the library in.
    target_link_options(unhitch_shared PRIVATE LINKER:-z,nodelete)
endif()

add_library(unhitch::unhitch ALIAS unhitch_static)
add_library(unhitch::shared ALIAS unhitch_shared)
