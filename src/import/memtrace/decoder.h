/* The decoder turns a memtrace file's packets into deeds, and writes the stacks that they name. One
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

typedef struct uh_decoder {
    /* Those of the latest packet. Their times never fall within a domain. */
    uh_heap_deed *deeds;
    size_t deed_count;

    /* Among all deeds so far. */
    int64_t latest;
    int64_t clock_reversals;

    /* Its own. */
    size_t deed_capacity;
    uh_backtrace_list backtraces; /* of the latest packet */
    uh_memtrace_process process;
    uh_locations locations;
    GHashTable *domains;
    bool has_forked;
} uh_decoder;

/* The stacks must outlive it. */
uh_decoder *uh_decoder_new(uh_memtrace_process process, uh_stacks *stacks);
void uh_decoder_free(uh_decoder *decoder);

/* Takes the next packet after the first. The error is set if it is damaged. */
uh_packet_verdict uh_decode_packet(uh_decoder *decoder, uh_packet *packet, GError **error);

#endif
