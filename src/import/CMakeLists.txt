unhitch_folder(import STATIC USES uh_writer PkgConfig::glib PkgConfig::zlib Threads::Threads)
