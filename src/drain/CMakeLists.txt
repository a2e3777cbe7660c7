unhitch_folder(drain STATIC USES uh_writer)
