/* The importer of Chrome's Trace Event JSON. docs/chrome.md gives the rules.
 *
 *     chunks -> stream -> translator -+-> async -+-> edges -> pairing -+-> zones, moments -> layout
 *                                     +----------+---------------------+
 */
#ifndef UH_IMPORT_CHROME_CHROME_H
#define UH_IMPORT_CHROME_CHROME_H

#include "import/import.h"

/* Whether a file that starts with these bytes may be a Chrome trace. Any thread. */
bool uh_chrome_recognises(uh_span head);

/* As uh_import. */
bool uh_chrome_import(uh_input *input, uh_writer *writer, const uh_import_options *options,
                      GError **error);

#endif
