unhitch_folder(writer STATIC USES uh_format)
