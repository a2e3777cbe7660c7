/* The stream follows a Chrome trace from chunk to chunk, and so knows where each really starts.
 *
 * Threads must take turns with it, in the order of their chunks. */
#ifndef UH_IMPORT_CHROME_STREAM_H
#define UH_IMPORT_CHROME_STREAM_H

#include "import/chrome/translator.h"

typedef struct uh_stream uh_stream;

uh_stream *uh_stream_new(void);
void uh_stream_free(uh_stream *stream);

/* Takes the file's next chunk, which stays the caller's. If the translator has scanned it ahead of
 * its turn, `ahead` is the result: that is kept if the chunk does start between two events. */
bool uh_stream_take(uh_stream *stream, uh_translator *translator, uh_chunk chunk,
                    const uh_scan *ahead, GError **error);

/* Takes the end of the file. */
bool uh_stream_finish(uh_stream *stream, uh_translator *translator, uh_chrome_totals *totals,
                      GError **error);

#endif
