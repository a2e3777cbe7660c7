unhitch_folder(format STATIC)
