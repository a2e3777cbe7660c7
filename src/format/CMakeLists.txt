unhitch_folder(format STATIC SOURCES block.c bytes.c hash.c record.c walker.c)
