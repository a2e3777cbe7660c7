/* The ids of async and flow events, as numbers of 64 bits. Any thread may call these, with a string
 * of its own as room for decoding. */
#ifndef UH_IMPORT_CHROME_IDS_H
#define UH_IMPORT_CHROME_IDS_H

#include "import/chrome/event.h"

/* The whole number that a token is, or holds in decimal or hexadecimal; or else a hash of its text.
 */
uint64_t uh_chrome_id(uh_span token, GString *room);

/* An event's `id` or `id2`, mixed with its scope and, if it is local, its process. Returns false if
 * it has neither. */
bool uh_chrome_scoped_id(const uh_chrome_event *event, GString *room, uint64_t *id);

/* An id that differs for each text that the token may have. */
uint64_t uh_chrome_mix_id(uint64_t id, uh_span token, GString *room);

#endif
