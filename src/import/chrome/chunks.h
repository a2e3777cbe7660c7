/* Reading a Chrome trace on several threads at once. */
#ifndef UH_IMPORT_CHROME_CHUNKS_H
#define UH_IMPORT_CHROME_CHUNKS_H

#include "import/chrome/translator.h"
#include "import/input.h"

/* Reads the whole input into the sink. Its threads have ended, and their memory is freed, by the
 * time that it returns. */
bool uh_read_chunks(uh_input *input, const uh_chrome_sink *sink, const uh_stage *stage,
                    uh_chrome_totals *totals, GError **error);

#endif
