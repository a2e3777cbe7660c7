#include "query/causes.h"

#include "query/rank.h"

/* A path is named if at least this share of the frame's excess is in or under it. */
static const double worth_naming = 0.1;

/* One path of the slow frame. Paths that only other frames have cannot have added to its time. */
typedef struct suspect {
    const uh_path_cost *cost;
    size_t parent;
    int64_t typical_calls;
    int64_t typical_ns; /* exclusive, then with the paths under it that are not named */
    int64_t excess_ns;  /* likewise */
} suspect;

/* Each suspect gets a row of the neighbours' figures, in which a path that is absent stays 0. */
static void compare(suspect *suspects, size_t count, const uint32_t *place_of,
                    GArray *const *neighbours, size_t neighbour_count)
{
    g_autofree int64_t *times = g_new0(int64_t, count * neighbour_count);
    g_autofree int64_t *calls = g_new0(int64_t, count * neighbour_count);
    for (size_t n = 0; n < neighbour_count; n++) {
        for (guint i = 0; i < neighbours[n]->len; i++) {
            const uh_path_cost *cost = &g_array_index(neighbours[n], uh_path_cost, i);
            size_t place = place_of[cost->path];
            if (place < count && suspects[place].cost->path == cost->path) {
                times[place * neighbour_count + n] = cost->self_ns;
                calls[place * neighbour_count + n] = cost->calls;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        suspect *s = &suspects[i];
        if (neighbour_count > 0) {
            s->typical_ns = uh_percentile(times + i * neighbour_count, neighbour_count, 500);
            s->typical_calls = uh_percentile(calls + i * neighbour_count, neighbour_count, 500);
        }
        s->excess_ns = s->cost->self_ns - s->typical_ns;
    }
}

static const char *kind_of(const uh_profiler *profiler, const suspect *s)
{
    if (uh_site_at(profiler->trace, uh_path_at(profiler, s->cost->path)->site)->kind ==
        UH_SITE_PROFILER)
        return "profiler";
    if (s->typical_calls == 0)
        return "new_work";
    /* The time grew by one factor for the calls and another for each call. The larger names it. */
    double more_calls = (double)s->cost->calls / (double)s->typical_calls;
    double more_time = (double)(s->typical_ns + s->excess_ns) / (double)uh_max(s->typical_ns, 1);
    return more_calls > 1 && more_calls >= more_time / more_calls ? "more_calls" : "slower_calls";
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    int64_t a = ((const uh_blame *)left)->excess_ns;
    int64_t b = ((const uh_blame *)right)->excess_ns;
    return (a < b) - (a > b);
}

GArray *uh_find_causes(const uh_profiler *profiler, const GArray *profile,
                       GArray *const *neighbours, size_t neighbour_count)
{
    size_t count = profile->len;
    g_autofree suspect *suspects = g_new0(suspect, count);
    g_autofree uint32_t *place_of = g_new0(uint32_t, profiler->paths->len);
    for (size_t i = 0; i < count; i++) {
        const uh_path_cost *cost = &g_array_index(profile, uh_path_cost, i);
        place_of[cost->path] = (uint32_t)i;
        suspects[i] = (suspect){cost, place_of[uh_path_at(profiler, cost->path)->parent], 0, 0, 0};
    }
    compare(suspects, count, place_of, neighbours, neighbour_count);

    double gained_ns = 0;
    for (size_t i = 0; i < count; i++)
        gained_ns += (double)uh_max(suspects[i].excess_ns, 0);

    /* From the leaves up, what is too small to be named is rolled into its parent. */
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(uh_blame));
    for (size_t i = count; i-- > 0;) {
        const suspect *s = &suspects[i];
        if (s->excess_ns > 0 &&
            ((double)s->excess_ns >= worth_naming * gained_ns || (i == 0 && causes->len == 0))) {
            uh_blame blame = {s->cost->path, kind_of(profiler, s), s->excess_ns, s->cost->calls,
                              s->typical_calls};
            g_array_append_val(causes, blame);
        } else if (i > 0 && s->excess_ns > 0) {
            suspects[s->parent].excess_ns += s->excess_ns;
            suspects[s->parent].typical_ns += s->typical_ns;
        }
    }
    g_array_sort(causes, worst_first);
    return causes;
}
