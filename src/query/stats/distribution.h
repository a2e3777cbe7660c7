/* The exact percentiles and the histogram of any number of durations, in bounded memory.
 *
 *     uh_gauge *gauge = uh_gauge_new(most, workers);
 *     for (uh_pass pass = {0}; uh_gauge_next_pass(gauge, &pass);)
 *         ... uh_gauge_add for about `pass.share` of the durations ...
 *     uh_distribution result = uh_gauge_finish(gauge, report);
 */
#ifndef UH_QUERY_STATS_DISTRIBUTION_H
#define UH_QUERY_STATS_DISTRIBUTION_H

#include "query/report.h"
#include "query/stats/medians.h"

typedef struct uh_bucket {
    int64_t from_ns;
    int64_t to_ns;
    int64_t count;
} uh_bucket;

/* The fields of a bucket, whose count has this heading. */
#define UH_BUCKET_FIELDS(heading)                                                                  \
    UH_FIELD(uh_bucket, from_ns, "from_ns", "from", DURATION),                                     \
        UH_FIELD(uh_bucket, to_ns, "to_ns", "below", DURATION),                                    \
        UH_FIELD(uh_bucket, count, "count", heading, COUNT),                                       \
        UH_FIELD(uh_bucket, count, nullptr, "", BAR)

/* With no durations, all figures after the total are absent. */
typedef struct uh_distribution {
    int64_t count;
    int64_t total_ns;
    int64_t mean_ns;
    int64_t min_ns;
    int64_t p50_ns;
    int64_t p90_ns;
    int64_t p95_ns;
    int64_t p99_ns;
    int64_t p999_ns;
    int64_t max_ns;
    uh_rows histogram; /* uh_bucket */
} uh_distribution;

extern const uh_distribution uh_no_durations;

/* The fields, from the mean on, of a struct's member `durations`. */
#define UH_DISTRIBUTION_FIELDS(owner)                                                              \
    UH_FIELD(owner, durations.mean_ns, "mean_ns", "mean", DURATION),                               \
        UH_FIELD(owner, durations.min_ns, "min_ns", "shortest", DURATION),                         \
        UH_FIELD(owner, durations.p50_ns, "p50_ns", "median", DURATION),                           \
        UH_FIELD(owner, durations.p90_ns, "p90_ns", "90%", DURATION),                              \
        UH_FIELD(owner, durations.p95_ns, "p95_ns", "95%", DURATION),                              \
        UH_FIELD(owner, durations.p99_ns, "p99_ns", "99%", DURATION),                              \
        UH_FIELD(owner, durations.p999_ns, "p999_ns", "99.9%", DURATION),                          \
        UH_FIELD(owner, durations.max_ns, "max_ns", "longest", DURATION)

typedef struct uh_gauge uh_gauge;

/* For about `most` durations, or fewer. One thread makes all calls but uh_gauge_add. */
uh_gauge *uh_gauge_new(uint64_t most, unsigned workers);

/* As uh_medians_next_pass. */
bool uh_gauge_next_pass(uh_gauge *gauge, uh_pass *pass);

/* Each worker may call it during a pass. */
void uh_gauge_add(uh_gauge *gauge, unsigned worker, int64_t duration_ns);

/* Frees the gauge, after its last pass. The report owns the histogram. */
uh_distribution uh_gauge_finish(uh_gauge *gauge, uh_report *report);

#endif
