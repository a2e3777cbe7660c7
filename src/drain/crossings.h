/* The tracks of a process's fibers and async spans. The drain's thread only.
 *
 * A fiber needs a track of its own only while it runs or has zones open, and a span while it lasts.
 * Then the next of that name takes the track over, so a million short jobs make a few tracks. */
#ifndef UH_DRAIN_CROSSINGS_H
#define UH_DRAIN_CROSSINGS_H

#include "drain/backlog.h"

enum {
    UH_CROSSING_LIMIT = 1 << 16 /* fibers and spans that have a track at once */
};

/* With `process` set and the rest zeroed, it is ready. */
typedef struct uh_crossings {
    uh_process_context *process;
    uh_backlog backlog;

    struct uh_berth *berths; /* all of them, in a list */
    size_t count;
    struct uh_berth *touched; /* since the last flush, in another */
    int64_t thinned;          /* when vacant ones were last looked over */

    uh_table tenants;      /* berths, by fiber or span */
    uh_table vacancies;    /* lists of berths, by kind and name */
    uh_table first_tracks; /* likewise; later spans are lanes of these */
    uint32_t suspended_site;
    uint32_t gaps; /* on threads that run fibers */
} uh_crossings;

void uh_crossings_add(uh_crossings *crossings, const uh_deed *deed);

/* Says that all deeds before a time have been added. */
void uh_crossings_settle(uh_crossings *crossings, int64_t before);

/* Hands the receiver what is settled. */
void uh_crossings_flush(uh_crossings *crossings);

/* Settles the rest, ends the tracks and frees the memory. */
void uh_crossings_close(uh_crossings *crossings);

/* The trace's site for the zones in which a thread runs a fiber of this name, which may be 0. */
uint32_t uh_fiber_site(uh_process_context *process, uint32_t name);

#endif
