/* What all the rings of a recording share: the receiver, ids, sites and tallies. The drain's thread
 * only. If memory runs out, the receiver fails, and the functions here do no harm. */
#ifndef UH_DRAIN_LEDGER_H
#define UH_DRAIN_LEDGER_H

#include "drain/receiver.h"
#include "writer/stacks.h"

/* What a recording holds, for those who would rather not read it to find out. */
typedef struct uh_recorded {
    int64_t zones;
    int64_t frames;
    int64_t allocations;
    int64_t duration_ns;
    bool flawed; /* events were lost or repaired */
} uh_recorded;

/* Whether a definition says that events were lost or repaired. */
static inline bool uh_is_flaw(const uh_record *record)
{
    if (record->kind == UH_RECORD_GAP)
        return record->gap.reason != UH_GAP_PAUSED;
    return record->kind == UH_RECORD_TALLY && record->tally.kind != UH_TALLY_WAIT &&
           record->tally.kind != UH_TALLY_UNSEEN_BEGIN &&
           record->tally.kind != UH_TALLY_UNSEEN_ALLOCATION;
}

/* A place in a module's code. */
typedef struct uh_code {
    uh_span build_id;
    uh_span path;
    uint64_t offset;
} uh_code;

/* Who finds the frames of locations, in its own time. Zeroed, they get a module and an offset. */
typedef struct uh_symbolizer {
    void (*ask)(void *self, uint32_t location, const uh_code *code);
    void (*tell)(void *self, uh_stacks *stacks, bool waits); /* adds those found, or all */
    void *self;
} uh_symbolizer;

/* With the receiver and the writer of the stacks set, and the rest zeroed, it is ready. */
typedef struct uh_ledger {
    uh_receiver receiver;
    uint32_t processes;
    uint32_t tracks;
    uint32_t sites;
    uint32_t heaps;
    uh_stacks stacks; /* with the receiver's writer, if any */
    uh_symbolizer symbolizer;
    uh_table locations;    /* by the hash of a module's name and an offset */
    uh_table site_ids;     /* by the hash of a site's record */
    uint64_t *name_hashes; /* by site */
    size_t name_capacity;
    uh_table tallies;     /* not yet written, by kind and site */
    uh_table label_times; /* by the hash of a key */
    uh_recorded recorded;
} uh_ledger;

void uh_ledger_define(uh_ledger *ledger, const uh_record *record);
void uh_ledger_fail(uh_ledger *ledger, int error);

/* Takes the next id from one of the ledger's counts. */
uint32_t uh_ledger_next_id(uh_ledger *ledger, uint32_t *count);

/* The id in the trace of a site like this one, whose own `id` is ignored. Processes that run the
 * same code share their sites, so that forking does not grow the trace. */
uint32_t uh_ledger_site(uh_ledger *ledger, struct uh_site_record site);

/* Defines a site that is like no other if its `id` is 0, and else anew. Returns the id. */
uint32_t uh_ledger_define_site(uh_ledger *ledger, struct uh_site_record site);

/* The id of a site that is in no source file. */
uint32_t uh_ledger_own_site(uh_ledger *ledger, uh_site_kind kind, const char *name);

bool uh_ledger_same_name(const uh_ledger *ledger, uint32_t site, uint32_t other);

/* Ignores a label if its key has a later one, since threads are not read in the order of time. */
void uh_ledger_label(uh_ledger *ledger, struct uh_label_record label, int64_t time_ns);

void uh_ledger_gap(uh_ledger *ledger, struct uh_gap_record gap);

void uh_ledger_tally(uh_ledger *ledger, uh_tally_kind kind, uint32_t site, int64_t amount);
void uh_ledger_write_tallies(uh_ledger *ledger);

void uh_ledger_free(uh_ledger *ledger);

#endif
