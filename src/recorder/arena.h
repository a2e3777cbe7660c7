/* Memory that lasts as long as the process. It takes no lock and does not come from the program's
 * allocator, so any thread may ask for it, even in a signal handler or inside malloc. */
#ifndef UH_RECORDER_ARENA_H
#define UH_RECORDER_ARENA_H

#include "format/bytes.h"

/* At most 32 KiB, zeroed and aligned for any number. NULL if memory runs out. */
void *uh_arena_take(size_t size);

/* A C string, or NULL likewise. */
const char *uh_arena_copy(uh_span text);

#endif
