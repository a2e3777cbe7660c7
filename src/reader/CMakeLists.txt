unhitch_folder(reader STATIC
    SOURCES codec.c contents.c definitions.c rewrite.c scan.c trace.c
    USES uh_writer PkgConfig::glib PkgConfig::zstd)
