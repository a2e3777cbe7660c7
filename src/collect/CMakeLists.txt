unhitch_folder(collect STATIC USES uh_drain PkgConfig::glib PkgConfig::dw PkgConfig::zlib)

file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/unhitch)
set_source_files_properties(interposer.c PROPERTIES
    COMPILE_DEFINITIONS UH_PRELOAD_FROM_BIN="${from_bin}")
