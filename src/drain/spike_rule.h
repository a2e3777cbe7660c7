/* The rule that says whether a frame is a spike. Any thread. */
#ifndef UH_DRAIN_SPIKE_RULE_H
#define UH_DRAIN_SPIKE_RULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Frames, with the one being judged in their middle if it can be. */
enum {
    UH_NEIGHBOURHOOD = 65
};

/* The durations of the frames around one, in ascending order. Zeroed, it is empty. */
typedef struct uh_neighbourhood {
    int64_t durations_ns[UH_NEIGHBOURHOOD];
    size_t count;
} uh_neighbourhood;

/* There must be room for it. */
void uh_neighbourhood_add(uh_neighbourhood *around, int64_t duration_ns);

/* It must be there. */
void uh_neighbourhood_remove(uh_neighbourhood *around, int64_t duration_ns);

/* The median. There must be a frame. */
int64_t uh_typical_duration(const uh_neighbourhood *around);

/* Whether a frame is a clear outlier there, and over its budget unless that is 0. */
bool uh_is_spike(const uh_neighbourhood *around, int64_t duration_ns, int64_t budget_ns);

#endif
