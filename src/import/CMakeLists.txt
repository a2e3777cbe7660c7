unhitch_folder(import STATIC
    SOURCES catalog.c error.c import.c input.c item.c json.c json_text.c lanes.c layout.c map.c
            merge.c run.c scratch.c sorter.c
            chrome/chrome.c chrome/chunks.c chrome/envelope.c chrome/event.c chrome/names.c
            chrome/notes.c chrome/pairing.c chrome/stream.c chrome/time.c chrome/translator.c
    USES uh_writer PkgConfig::glib PkgConfig::zlib Threads::Threads)
