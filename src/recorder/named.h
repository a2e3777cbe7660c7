/* The sites of names that are only known at run time. Any thread, and no lock. */
#ifndef UH_RECORDER_NAMED_H
#define UH_RECORDER_NAMED_H

#include "format/ring.h"

typedef enum uh_naming {
    UH_NAMING_UTF8,
    UH_NAMING_UTF16,
    UH_NAMING_FIBER, /* UTF-8, for a switch rather than a zone */
} uh_naming;

/* The registered site for a text at a place, or NULL while nothing is recorded. The size is in
 * bytes. */
uh_site *uh_named_site(uh_site *place, const void *text, size_t size, uh_naming naming);

#endif
