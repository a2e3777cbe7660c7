/* What a figure usually is at some frame, to judge by the frames around it. Any thread.
 *
 * The median would do, but for the two things that programs do as a matter of course: their cost
 * changes, at once or slowly, and some of their work comes only every few frames. */
#ifndef UH_DRAIN_USUAL_H
#define UH_DRAIN_USUAL_H

#include <stddef.h>
#include <stdint.h>

enum {
    UH_NEIGHBOURHOOD = 65, /* the most frames to judge by */
    UH_LONGEST_RHYTHM = 8, /* work that comes at least once in this many frames is routine */
};

typedef struct uh_usual {
    int64_t typical;
    int64_t spread; /* how far above the typical value a quarter of the frames lie */
    int64_t reach;  /* how far above it noise hardly ever goes */
} uh_usual;

/* `values` are those of 1 to UH_NEIGHBOURHOOD successive frames, from 0 to below 2^62. */
uh_usual uh_usual_at(const int64_t *values, size_t count, size_t at);

#endif
