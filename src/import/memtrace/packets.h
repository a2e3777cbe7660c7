/* Cuts a memtrace file into its packets. One thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_PACKETS_H
#define UH_IMPORT_MEMTRACE_PACKETS_H

#include "import/input.h"
#include "import/memtrace/fields.h"

enum {
    UH_FIRST_WITH_CONTEXT = 2, /* versions */
    UH_FIRST_WITH_DOMAINS = 3,
};

/* An event starts with 32 bits: its kind, above the low bits of its time. */
enum {
    UH_TIME_BITS = 25,

    UH_EVENT_DESCRIBES = 0,
    UH_EVENT_LOCATES = 1,
    UH_EVENT_ALLOCATES = 2,
    UH_EVENT_PROMOTES = 3,
    UH_EVENT_COLLECTS = 4,
    UH_EVENT_ONE_WORD = 101, /* from here on, one sample of a small block in the minor heap */
    UH_EVENT_SIXTEEN_WORDS = 116,
};

typedef struct uh_packet {
    uint64_t begin_us; /* since the Unix epoch */
    uint64_t end_us;
    uint64_t pid;
    uint64_t first_id; /* of its allocations */
    uint64_t end_id;
    uint16_t version;
    uint16_t domain;

    /* What the writer had in one slot of its cache of backtraces. */
    struct uh_cache_probe {
        uint64_t code;
        uint16_t slot;
        uint16_t next;
    } probe;

    uh_fields events;
} uh_packet;

/* With `input` set and the rest zeroed, it is ready. */
typedef struct uh_packets {
    uh_input *input;
    uint64_t offset; /* of the latest packet, be it whole, unfinished or damaged */
    size_t size;     /* of that, so far */

    /* Its own. */
    uint8_t *bytes;
    bool is_whole;
    uint16_t version; /* of the first */
} uh_packets;

/* Whether these bytes start as a packet does. Any thread. */
bool uh_is_packet(uh_span head);

/* Gives the next packet, whose events are valid until the next call. If it returns false with no
 * error, the input has run out, and another call goes on with whatever has been added to it. */
bool uh_packets_next(uh_packets *packets, uh_packet *packet, GError **error);

void uh_packets_free(uh_packets *packets);

#endif
