unhitch_folder(writer STATIC SOURCES file_sink.c packer.c writer.c USES uh_format)
