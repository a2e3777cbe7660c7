unhitch_folder(import STATIC SOURCES error.c import.c input.c scratch.c
               USES uh_writer PkgConfig::glib PkgConfig::zlib)
