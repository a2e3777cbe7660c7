/* A nester feeds a packer with zones whose ends are known as they begin, and gathers their edges
 * into batches. One thread at a time. Zeroed, it is ready to be opened.
 *
 * Times are nanoseconds on the caller's clock. Errors go to the writer. */
#ifndef UH_WRITER_NESTER_H
#define UH_WRITER_NESTER_H

#include "writer/packer.h"

enum {
    UH_NESTER_BATCH = 1024
};

typedef struct uh_zone_end {
    int64_t ns;
    bool unfinished;
} uh_zone_end;

typedef struct uh_nester {
    uh_zone_end *ends; /* of the open zones, from entry 1; entry 0 never comes */
    size_t depth;

    /* Its own. */
    uh_writer *writer;
    uh_packer *packer;
    int64_t origin_ns;
    uint64_t unit_ns;
    size_t capacity;
    size_t edge_count;
    uh_edge edges[UH_NESTER_BATCH];
} uh_nester;

/* Closes the last track, and starts one whose times are whole units after `origin_ns`. Returns
 * false if the writer has failed; then nothing but closing or opening may follow. */
bool uh_nester_open(uh_nester *nester, uh_writer *writer, uint32_t track, int64_t origin_ns,
                    uint32_t unit_ns);

/* Ends the track, if there is one, and frees the memory. */
void uh_nester_close(uh_nester *nester);

/* Adds a note to the innermost open zone. */
void uh_nester_note(uh_nester *nester, int64_t ns, const uh_record *note);

/* What the two functions below do in their rare cases. */
bool uh_nester_begin_any(uh_nester *nester, int64_t ns, uint32_t site, uh_site_kind kind);
void uh_nester_end_any(uh_nester *nester, uh_zone_end end);

static inline int64_t uh_nester_time(const uh_nester *nester, int64_t ns)
{
    uint64_t elapsed = (uint64_t)(ns - nester->origin_ns);
    return (int64_t)(nester->unit_ns == 1 ? elapsed : elapsed / nester->unit_ns);
}

/* Begins a zone in the innermost open one. Returns false if memory runs out. */
static inline bool uh_nester_begin(uh_nester *nester, int64_t ns, uint32_t site, uh_site_kind kind,
                                   uh_zone_end end)
{
    if (UH_LIKELY(kind == UH_SITE_ZONE && nester->edge_count < UH_NESTER_BATCH &&
                  nester->depth + 1 < nester->capacity))
        nester->edges[nester->edge_count++] =
            (uh_edge){uh_nester_time(nester, ns), uh_op_begin(site)};
    else if (!uh_nester_begin_any(nester, ns, site, kind))
        return false;
    nester->ends[++nester->depth] = end;
    return true;
}

/* Ends the innermost open zone. */
static inline void uh_nester_end(uh_nester *nester)
{
    uh_zone_end end = nester->ends[nester->depth--];
    if (UH_LIKELY(!end.unfinished && nester->edge_count < UH_NESTER_BATCH))
        nester->edges[nester->edge_count++] = (uh_edge){uh_nester_time(nester, end.ns), UH_OP_END};
    else
        uh_nester_end_any(nester, end);
}

#endif
