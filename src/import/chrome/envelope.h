/* The envelope: all that lies around a Chrome trace's array of events.
 *
 * Its other members can be far larger than any event, and none is of use. So it is followed a piece
 * at a time and only as far as its strings and brackets go, without being kept.
 *
 * One thread at a time may use an envelope. Zeroed, it stands at the start of the file. */
#ifndef UH_IMPORT_CHROME_ENVELOPE_H
#define UH_IMPORT_CHROME_ENVELOPE_H

#include "import/json.h"

typedef enum uh_envelope_place {
    UH_ENVELOPE_START,
    UH_ENVELOPE_HEADER,
    UH_ENVELOPE_EVENTS,
    UH_ENVELOPE_TRAILER,
    UH_ENVELOPE_END,
} uh_envelope_place;

typedef struct uh_envelope {
    uh_envelope_place place;
    bool wrapped; /* the file is an object, not a bare array */

    /* The envelope's own. */
    uint64_t offset; /* in the file, until the events begin */
    uint64_t depth;  /* within a member's value */
    bool in_string;
    bool escaped;
    uint8_t key[80]; /* the token of the latest string; "traceEvents" fits even if all escaped */
    size_t key_size;
} uh_envelope;

/* Consumes text up to the first event, or else all of it. A byte-order mark must not be split. */
bool uh_envelope_feed(uh_envelope *envelope, uh_span *text, GError **error);

/* Notes that the array of events has closed. */
void uh_envelope_leave_events(uh_envelope *envelope);

/* Whether a byte may lie between events. Commas are so often missing or doubled that they are not
 * counted. */
static inline bool uh_is_separator(uint8_t byte)
{
    return byte == ',' || uh_json_is_space(byte) || byte == ':';
}

#endif
