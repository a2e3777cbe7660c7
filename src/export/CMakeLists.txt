unhitch_folder(export STATIC USES uh_query PkgConfig::jansson PkgConfig::zlib)
