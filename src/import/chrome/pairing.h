/* Pairing B events with E events, to make zones. */
#ifndef UH_IMPORT_CHROME_PAIRING_H
#define UH_IMPORT_CHROME_PAIRING_H

#include "import/chrome/translator.h"

/* Drains the sink's edges into its zones. Zones that never end are unfinished at `last_ns`, and
 * ends that match nothing are tallied. No other thread may be using the sink. */
bool uh_pair_edges(const uh_chrome_sink *sink, int64_t last_ns, const uh_stage *stage,
                   GError **error);

#endif
