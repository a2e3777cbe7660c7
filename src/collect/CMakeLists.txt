unhitch_folder(collect STATIC
    SOURCES collect.c family.c listener.c
    USES uh_drain PkgConfig::glib)
