/* Names the places in the drain's stacks, on a thread of its own, since reading debug information
 * can take seconds that the program should not wait. Only the drain's thread uses it. */
#ifndef UH_COLLECT_SYMBOLIZER_H
#define UH_COLLECT_SYMBOLIZER_H

#include "drain/ledger.h"

/* Its thread starts with the first question, and blocks the signals that the asker then does. */
uh_symbolizer uh_symbolizer_new(void);

/* After the drain has finished. */
void uh_symbolizer_free(uh_symbolizer s);

#endif
