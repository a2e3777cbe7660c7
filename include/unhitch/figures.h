/* A program's own figures, as for an overlay, and the entries of its slow-tick log. Programs
 * include unhitch.h; docs/in-process.md is the manual.
 *
 * Any thread may call these, but not a signal handler. They need uh_start to have been asked for
 * figures, and lag the program by about 10 ms unless uh_flush comes first. Names of timers last
 * until uh_stop. Times are on the monotonic clock. */
#ifndef UNHITCH_FIGURES_H
#define UNHITCH_FIGURES_H

#include "base.h"

enum {
    UH_THREAD_NAME_SIZE = 128,
    UH_HISTORY_FRAMES = 600,
    UH_ZONE_HEAPS = 4
};

/* Of the inclusive times of some zones. All are 0 if there were none. */
typedef struct uh_spread {
    int64_t count;
    int64_t min_ns;
    int64_t max_ns;
    int64_t mean_ns;
} uh_spread;

/* One timer on the threads of one name, living or not. */
typedef struct uh_timer_spread {
    char thread[UH_THREAD_NAME_SIZE];
    const char *name;
    uh_spread run;
    uh_spread recent;      /* in the last 100 to 200 frames */
    int64_t recent_frames; /* how many exactly */
} uh_timer_spread;

typedef struct uh_past_frame {
    const char *name;
    int64_t number; /* among its thread's frames, from 0 */
    int64_t start_ns;
    int64_t end_ns;
    int64_t budget_ns; /* or 0 */
} uh_past_frame;

typedef struct uh_heap_use {
    const char *heap; /* NULL in an entry that is not used */
    int64_t count;
    int64_t bytes;
} uh_heap_use;

/* Zones come in order of beginning, so each is followed by its children. */
typedef struct uh_past_zone {
    const char *name;
    int64_t depth; /* 0 for a root */
    int64_t start_ns;
    int64_t end_ns;
    int64_t usual_ns; /* the recent mean at its site, or 0 */

    /* What it allocated itself, outside its children. If that was in more heaps than there are
     * entries, the last is "(other heaps)". */
    uh_heap_use allocated[UH_ZONE_HEAPS];
} uh_past_zone;

/* A timer in one frame, beside its mean for a recent frame. Times are exclusive. */
typedef struct uh_logged_timer {
    const char *name;
    int64_t calls;
    int64_t self_ns;
    double usual_calls;
    int64_t usual_self_ns;
} uh_logged_timer;

typedef enum uh_log_reason {
    UH_LOG_OVER_BUDGET,
    UH_LOG_PERIODIC,
    UH_LOG_REQUESTED
} uh_log_reason;

/* A frame in the slow-tick log. It lasts only for the call that is given it. */
typedef struct uh_log_entry {
    uh_log_reason reason;
    const char *thread;
    uh_past_frame frame;
    int64_t passed_over; /* frames of the thread that the limit on rate left out before this */

    const uh_past_zone *zones; /* the frame, and those in it of at least the minimum duration */
    size_t zone_count;
    int64_t short_zones; /* the others */

    /* Of all its zones, however short; the furthest above its usual time first. A frame inside
     * another has none. */
    const uh_logged_timer *timers;
    size_t timer_count;

    const char *text; /* the lines that the console gets */
} uh_log_entry;

#ifndef UNHITCH_DISABLE
#ifdef __cplusplus
extern "C" {
#endif

/* Writes up to `capacity` timers, by thread and then by name. Returns how many there are. */
UH_API size_t uh_get_timers(uh_timer_spread *timers, size_t capacity);

/* The next three return how many they wrote, oldest first. `thread` is a name, or NULL for the
 * thread that has had the most frames. */

/* The latest of a thread's last UH_HISTORY_FRAMES frames. */
UH_API size_t uh_get_frames(const char *thread, uh_past_frame *frames, size_t capacity);

/* The latest finished root zones that fit, each with its children. A frame counts as a root even if
 * a zone around it is still open. */
UH_API size_t uh_peek_zones(const char *thread, uh_past_zone *zones, size_t capacity);

/* The oldest that fit, which are then forgotten. `lost`, unless it is NULL, gets the number of
 * zones that found no room since the last call, here or among the kept ones. */
UH_API size_t uh_take_zones(const char *thread, uh_past_zone *zones, size_t capacity,
                            int64_t *lost);

#define uh_get_timers(...) (UH_LINKED_, uh_get_timers(__VA_ARGS__))
#define uh_get_frames(...) (UH_LINKED_, uh_get_frames(__VA_ARGS__))
#define uh_peek_zones(...) (UH_LINKED_, uh_peek_zones(__VA_ARGS__))
#define uh_take_zones(...) (UH_LINKED_, uh_take_zones(__VA_ARGS__))

#ifdef __cplusplus
}
#endif
#endif
#endif
