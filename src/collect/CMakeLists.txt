unhitch_folder(collect STATIC USES uh_drain PkgConfig::glib)
