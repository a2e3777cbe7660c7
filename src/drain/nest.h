/* The zones that are open on a track. Whatever order a program begins and ends them in, the
 * receiver gets zones that nest, and each repair is counted. The drain's thread only.
 *
 * A frame from UH_FRAME_MARK is a zone like any other, so a mark inside one of its own children
 * takes effect when that child ends. */
#ifndef UH_DRAIN_NEST_H
#define UH_DRAIN_NEST_H

#include "drain/ledger.h"

enum {
    UH_NEST_LIMIT = 1 << 16, /* deeper than this, a program is leaking zones */
    UH_MAX_WAITING_MARKS = 8,

    /* An entry of the stack is the site that began the zone, and these. */
    UH_ENTRY_SITE = (1 << 25) - 1,
    UH_ENTRY_MARKED = 1 << 25,  /* a frame that the next mark ends */
    UH_ENTRY_FIRST = 1 << 26,   /* a marked frame that followed no other */
    UH_ENTRY_AWAITED = 1 << 27, /* a mark is waiting for this zone to end */
    UH_ENTRY_HIDDEN = 1 << 28,  /* the receiver knows nothing of it */
};

typedef struct uh_mark {
    uint32_t site;
    double budget_ms;
    bool hidden;
} uh_mark;

/* An open zone, for what is allocated in it. */
typedef struct uh_nest_place {
    uint32_t site; /* which UH_NEXT changes, unlike the entry's; 0 if it is hidden */
    uint32_t node; /* of its path; 0 until that is needed */
} uh_nest_place;

typedef struct uh_nest {
    uh_ledger *ledger;
    void *track; /* the receiver's */
    int64_t now; /* the time of whatever happens next, which the caller moves forward */

    /* From 1 to `depth`. Entry 0 is marked, so that any end that needs care meets a flag. */
    uint32_t *stack;
    size_t capacity;
    uh_nest_place *places; /* likewise */
    size_t place_capacity;
    size_t depth;

    size_t too_deep; /* open zones past the limit, which are left out */
    bool blind;      /* zones may be open whose beginning was not seen */

    /* The site of the last zone that ended with a first frame still open inside it. Such a zone
     * holds the mark but not the loop, so the next mark inside one waits for its end. */
    uint32_t wrapper;

    uh_mark waiting[UH_MAX_WAITING_MARKS]; /* one for each awaited entry, innermost last */
    size_t waiting_count;
} uh_nest;

static inline const uh_receiver_methods *uh_nest_methods(const uh_nest *nest)
{
    return nest->ledger->receiver.methods;
}

/* Makes room for this many more entries, which a caller may then push itself. */
bool uh_nest_reserve(uh_nest *nest, size_t more);

/* One for each macro. `site` is the macro's own. */
void uh_nest_begin(uh_nest *nest, uint32_t site);
void uh_nest_close(uh_nest *nest, uint32_t site);
void uh_nest_end(uh_nest *nest, uint32_t site);
void uh_nest_next(uh_nest *nest, uint32_t site);
void uh_nest_frame(uh_nest *nest, uh_mark frame);
void uh_nest_mark(uh_nest *nest, uh_mark mark);

/* The same, for a zone that the program does not want recorded. */
void uh_nest_begin_hidden(uh_nest *nest, uint32_t site);
void uh_nest_next_hidden(uh_nest *nest, uint32_t site);

/* Whether the innermost zone is left out, as is then all that describes it. */
bool uh_nest_is_in_hiding(const uh_nest *nest);

/* The node for the path of the open zones, or 0 if there is none. */
uint32_t uh_nest_path(uh_nest *nest);

void uh_nest_note(uh_nest *nest, const uh_record *note);

/* Events are missing from here on: ends all zones as unfinished. */
void uh_nest_break(uh_nest *nest);

#endif
