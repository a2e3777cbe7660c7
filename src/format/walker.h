/* The walker, which turns one block of events into zones and notes, and clips them to a window.
 *
 * A walk is reused from block to block, by one thread at a time. Zeroed, it is ready. */
#ifndef UH_FORMAT_WALKER_H
#define UH_FORMAT_WALKER_H

#include "format/block.h"
#include "format/record.h"

enum uh_zone_flags {
    UH_ZONE_RESUMED = 1,    /* it began in an earlier block */
    UH_ZONE_ELSEWHERE = 2,  /* only an ancestor: it ends in a later block, or before the window */
    UH_ZONE_UNFINISHED = 4, /* its end was never recorded, and is no earlier than `end_ns` */
    UH_ZONE_CLIPPED = 8,    /* the window cut it short */
    UH_ZONE_OPEN = 16,      /* it is still open at the block's end; clipping may clear this */
};

typedef struct uh_zone {
    int64_t start_ns;
    int64_t end_ns;
    int64_t self_ns; /* exclusive time, since its start */
    uint32_t site;   /* 0 if the site's definition is lost */
    unsigned depth : 24;
    unsigned flags : 8;
} uh_zone;

#define UH_NO_ZONE UINT32_MAX

typedef struct uh_note {
    int64_t time_ns;
    uint32_t zone;  /* index of the innermost open zone, or UH_NO_ZONE */
    uh_span record; /* for uh_take_record; it lies in the block's columns */
} uh_note;

/* Decodes a note. A malformed one is of kind 0. */
static inline uh_record uh_note_record(const uh_note *note)
{
    uh_cursor cursor = uh_cursor_over(note->record);
    uh_record record;
    return uh_take_record(&cursor, &record) ? record : (uh_record){0};
}

/* The times from `from_ns` up to but not including `to_ns`. */
typedef struct uh_window {
    int64_t from_ns;
    int64_t to_ns;
} uh_window;

#define UH_ALL_TIME ((uh_window){0, UH_MAX_TIME})

/* What only touches a window does not overlap it, but an instant at its start does. */
static inline bool uh_overlaps(uh_window window, int64_t start_ns, int64_t end_ns)
{
    return start_ns < window.to_ns && (start_ns >= window.from_ns || end_ns > window.from_ns);
}

typedef struct uh_walk {
    uh_zone *zones; /* in order of beginning, so a zone's ancestors all come before it */
    size_t zone_count;
    uh_note *notes;
    size_t note_count;
    struct uh_carried {
        int64_t self_ns;
        int64_t budget_ns; /* from its last note of one, or 0 */
    } *carried;            /* by depth: what each resumed zone had before the block */

    /* The walker's own. */
    uint32_t *stack;
    size_t zone_capacity;
    size_t note_capacity;
    size_t stack_capacity;
    size_t carried_capacity;
} uh_walk;

/* Walks a block. Sites above `site_count` become 0. In the last block of a track, zones that do not
 * end are unfinished rather than continued. Returns false if the block is malformed. */
bool uh_walk_block(uh_walk *walk, const uh_block *block, const uh_columns *columns,
                   uint32_t site_count, bool last);

/* Leaves in a walk only what lies in the window, with zones cut to it.
 *
 * A zone that was open at the window's start and goes on into later blocks carries exclusive time
 * from before the window. For those blocks, `self_before_ns` gives that time for each of the
 * `open_count` zones then open, outermost first. */
void uh_walk_clip(uh_walk *walk, const uh_block *block, uh_window window,
                  const int64_t *self_before_ns, size_t open_count);

void uh_walk_free(uh_walk *walk);

#endif
