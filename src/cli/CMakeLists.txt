unhitch_folder(cli STATIC USES uh_collect uh_import uh_export uh_server)

add_executable(unhitch_cli main.c)
set_target_properties(unhitch_cli PROPERTIES OUTPUT_NAME unhitch)
target_compile_definitions(unhitch_cli PRIVATE UH_VERSION="${PROJECT_VERSION}")
target_link_libraries(unhitch_cli PRIVATE uh_cli)
add_dependencies(unhitch_cli uh_preload)
