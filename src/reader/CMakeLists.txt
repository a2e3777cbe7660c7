unhitch_folder(reader STATIC USES uh_writer PkgConfig::glib PkgConfig::zstd)
