/* Going through a window of a trace in order, as if it were a whole and undamaged trace.
 *
 * A replay gives walks, track after track and in order of time, that join up exactly: a walk's
 * RESUMED zones are those that were ELSEWHERE in the one before, and every zone ends. So a zone is
 * in the window if it is in a walk at all. Where blocks do not join, a made-up walk bridges them:
 *
 * - A zone that is open at the window's start begins there, with the notes of its true beginning.
 * - A zone whose end was in a lost block ends, unfinished, where that block began.
 * - A zone that outlasts a lost block gets a child at the lost site, in place of those that it had
 *   there, so that its exclusive time stays right. */
#ifndef UH_READER_REPLAY_H
#define UH_READER_REPLAY_H

#include "reader/scan.h"

typedef struct uh_listener {
    /* Is given the walks one at a time, on any worker's thread. Returns false to stop. */
    bool (*in_turn)(void *context, unsigned worker, uint32_t track, const uh_walk *walk);

    /* Follows on the same thread, while other workers take their turns. May be NULL. */
    void (*after_turn)(void *context, unsigned worker, uint32_t track, const uh_walk *walk);

    void *context;
} uh_listener;

/* `tracks` says, by id, which to take. */
void uh_replay(uh_trace *trace, uh_window window, const bool *tracks, const uh_listener *listener);

/* The lost site's id, which is one past the trace's own. It counts as the profiler's. */
static inline uint32_t uh_lost_site(const uh_trace *trace)
{
    return trace->sites->len;
}

/* As uh_site_at, for the lost site too. */
static inline const uh_source_site *uh_replayed_site(const uh_trace *trace, uint32_t id)
{
    static const uh_source_site lost = {
        .name = "(lost)", .file = "", .category = "", .kind = UH_SITE_PROFILER};
    return id == uh_lost_site(trace) ? &lost : uh_site_at(trace, id);
}

/* Whether a note says something of its zone, rather than of a moment. */
static inline bool uh_describes_zone(const uh_note *note)
{
    uh_cursor cursor = uh_cursor_over(note->record);
    uint64_t kind = uh_take_varint(&cursor);
    return kind == UH_NOTE_ARGUMENT || kind == UH_NOTE_BUDGET;
}

/* A time of the trace since the Unix epoch, or 0 if that is unknown; and on its own clock. */
int64_t uh_wall_time(const uh_trace *trace, int64_t time_ns);
int64_t uh_monotonic_time(const uh_trace *trace, int64_t time_ns);

/* Cuts a gap to a window and some tracks. Returns false if nothing is left of it. */
bool uh_clip_gap(uh_gap *gap, uh_window window, const bool *tracks);

#endif
