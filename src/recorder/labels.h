/* The labels that a program has set, kept for traces that begin later. Any thread, but not a signal
 * handler. */
#ifndef UH_RECORDER_LABELS_H
#define UH_RECORDER_LABELS_H

#include "drain/drain.h"

/* As uh_label. */
void uh_labels_set(const char *key, const char *value);

/* Gives a new drain all that there are. */
void uh_labels_tell(uh_drain *drain);

#endif
