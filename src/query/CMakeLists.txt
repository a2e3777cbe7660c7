unhitch_folder(query STATIC USES uh_reader uh_drain m)
