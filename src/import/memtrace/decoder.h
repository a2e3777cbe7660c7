/* The decoder turns a memtrace file's packets into deeds and the stacks that they name. One
 * thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_DECODER_H
#define UH_IMPORT_MEMTRACE_DECODER_H

#include "import/memtrace/backtraces.h"
#include "import/memtrace/process.h"

typedef enum uh_packet_verdict {
    UH_PACKET_SOUND,
    UH_PACKET_FORKED,     /* a child process wrote it, so it is left out */
    UH_PACKET_BAD_NAMES,  /* of locations, of which some are lost */
    UH_PACKET_BAD_STACKS, /* a child's was taken for its parent's, so backtraces may be wrong */
    UH_PACKET_DAMAGED,    /* it is left out, and no later one can be decoded */
    UH_PACKET_VERDICTS,
} uh_packet_verdict;

typedef struct uh_deed_list {
    uh_heap_deed *deeds;
    size_t count;
    size_t capacity;
} uh_deed_list;

typedef struct uh_decoder {
    /* These gather until the caller takes them. Times never fall within a domain. */
    uh_deed_list deeds;
    uh_stacks stacks;       /* with no writer */
    GArray *domain_numbers; /* uint16_t, in the order of their tracks */

    /* Among all deeds so far. */
    int64_t latest;
    int64_t clock_reversals;

    /* Its own. */
    uh_backtrace_list backtraces; /* of the latest packet */
    uh_memtrace_process process;
    uh_locations locations;
    GHashTable *domains;
    bool has_forked;
} uh_decoder;

uh_decoder *uh_decoder_new(uh_memtrace_process process);
void uh_decoder_free(uh_decoder *decoder);

/* Takes the next packet after the first. The error is set if it is damaged. */
uh_packet_verdict uh_decode_packet(uh_decoder *decoder, uh_packet *packet, GError **error);

#endif
