#include "query/causes.h"

#include "query/rank.h"

/* A path is named if at least this share of the frame's excess is in or under it. */
static const double worth_naming = 0.1;

/* A path of the slow frame. Its times start out as exclusive, and take in those of each path under
 * it that is not named. */
typedef struct suspect {
    uh_path_cost cost;
    struct suspect *parent;
    int64_t *times_ns; /* in each of the neighbours */
    int64_t *calls;
} suspect;

typedef struct lineup {
    suspect *suspects; /* each after its parent */
    size_t count;
    size_t neighbour_count;
    int64_t *figures; /* the memory of the suspects' rows, and one spare row */
} lineup;

static int64_t median_of(const lineup *l, const int64_t *row)
{
    if (l->neighbour_count == 0)
        return 0;
    memcpy(l->figures, row, l->neighbour_count * sizeof *row);
    return uh_percentile(l->figures, l->neighbour_count, 500);
}

/* Returns, for each path, the suspect that it is or, if the slow frame lacks it, is under. */
static suspect **line_up(lineup *l, const uh_profiler *profiler, const GArray *profile)
{
    suspect **of_path = g_new0(suspect *, profiler->paths->len);
    for (size_t i = 0; i < l->count; i++) {
        uh_path_cost cost = g_array_index(profile, uh_path_cost, i);
        int64_t *rows = l->figures + (2 * i + 1) * l->neighbour_count;
        l->suspects[i] = (suspect){cost, of_path[uh_path_at(profiler, cost.path)->parent], rows,
                                   rows + l->neighbour_count};
        of_path[cost.path] = &l->suspects[i];
    }
    for (size_t path = 1; path < profiler->paths->len; path++) {
        if (!of_path[path])
            of_path[path] = of_path[uh_path_at(profiler, path)->parent];
    }
    return of_path;
}

static int64_t total_of(const GArray *profile)
{
    int64_t total_ns = 0;
    for (guint i = 0; i < profile->len; i++)
        total_ns += g_array_index(profile, uh_path_cost, i).self_ns;
    return total_ns;
}

/* Fills in the suspects' rows, and returns the slow frame's excess. */
static int64_t compare(lineup *l, const uh_profiler *profiler, const GArray *profile,
                       GArray *const *neighbours)
{
    g_autofree suspect **of_path = line_up(l, profiler, profile);
    g_autofree int64_t *totals_ns = g_new(int64_t, l->neighbour_count);
    for (size_t n = 0; n < l->neighbour_count; n++) {
        totals_ns[n] = total_of(neighbours[n]);
        for (guint i = 0; i < neighbours[n]->len; i++) {
            const uh_path_cost *cost = &g_array_index(neighbours[n], uh_path_cost, i);
            suspect *s = of_path[cost->path];
            s->times_ns[n] += cost->self_ns;
            if (s->cost.path == cost->path)
                s->calls[n] = cost->calls;
        }
    }
    return total_of(profile) - median_of(l, totals_ns);
}

static const char *kind_of(const uh_profiler *profiler, const uh_blame *blame, int64_t typical_ns)
{
    uint32_t site = uh_path_at(profiler, blame->path)->site;
    if (uh_site_at(profiler->trace, site)->kind == UH_SITE_PROFILER)
        return "profiler";
    if (blame->typical_calls == 0)
        return "new_work";
    /* The time grew by one factor for the calls and another for each call. The larger names it. */
    double more_calls = (double)blame->calls / (double)blame->typical_calls;
    double more_time = (double)(typical_ns + blame->excess_ns) / (double)uh_max(typical_ns, 1);
    return more_calls > 1 && more_calls >= more_time / more_calls ? "more_calls" : "slower_calls";
}

/* The neighbours' times are rolled up too, rather than their medians, so that work that merely
 * moves between children from frame to frame cancels out. */
static void roll_up(const lineup *l, const suspect *s)
{
    s->parent->cost.self_ns += s->cost.self_ns;
    for (size_t n = 0; n < l->neighbour_count; n++)
        s->parent->times_ns[n] += s->times_ns[n];
}

GArray *uh_find_causes(const uh_profiler *profiler, const GArray *profile,
                       GArray *const *neighbours, size_t neighbour_count)
{
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(uh_blame));
    if (profile->len == 0)
        return causes;
    g_autofree suspect *suspects = g_new(suspect, profile->len);
    g_autofree int64_t *figures = g_new0(int64_t, (2 * profile->len + 1) * neighbour_count + 1);
    lineup l = {suspects, profile->len, neighbour_count, figures};
    double enough_ns = worth_naming * (double)compare(&l, profiler, profile, neighbours);

    for (size_t i = l.count; i-- > 0;) {
        const suspect *s = &suspects[i];
        int64_t typical_ns = median_of(&l, s->times_ns);
        uh_blame blame = {.path = s->cost.path, .excess_ns = s->cost.self_ns - typical_ns};
        if (blame.excess_ns > 0 && (double)blame.excess_ns >= enough_ns) {
            blame.calls = s->cost.calls;
            blame.typical_calls = median_of(&l, s->calls);
            blame.kind = kind_of(profiler, &blame, typical_ns);
            g_array_append_val(causes, blame);
        } else if (s->parent) {
            roll_up(&l, s);
        }
    }
    uh_sort_descending(causes, offsetof(uh_blame, excess_ns));
    return causes;
}
