/* The search goes from the root down. A path hands its excess on to those children that hold a good
 * part of it, and is itself blamed for the rest. So excess that is spread over many children stays
 * with their parent, and work that only moves between children cancels out there. */
#include "query/spikes/causes.h"

#include "query/rank.h"
#include "query/trees/call_table.h"

/* The share of what its larger siblings have left, from which a child is a cause of its own. */
static const double sizeable = 0.3;

/* Under a path that is new, or called more often, all children grow with it, and none is a cause
 * unless it has this share. A child with so much is also a cause however much it usually varies. */
static const double dominant = 2.0 / 3;

static const double out_of_proportion = 1.5;

/* Other children must exceed their usual time by this many spreads. */
static const double beyond_noise = 4;

typedef struct suspect {
    uint32_t path;
    int64_t excess_ns; /* inclusive */
    int64_t spread_ns;
    uh_charge origin; /* with no path if no ancestor is one */
    int64_t typical_ns;
} suspect;

typedef struct inquiry {
    const uh_comparison *c;
    uh_padding padding;
    GHashTable *padded; /* the paths whose inclusive time holds the padding */
    int64_t enough_ns;
    GArray *suspects; /* yet to be examined */
    GArray *blames;
    int64_t routine_ns;
} inquiry;

static uh_cause_kind kind_of(const uh_comparison *c, const uh_blame *blame)
{
    if (uh_timer_of(c, blame->cost.path)->kind == UH_SITE_PROFILER)
        return UH_CAUSE_PROFILER;
    if (blame->typical_calls == 0)
        return UH_CAUSE_NEW_WORK;
    /* The time grew by one factor for the calls and another for each call. The larger names it. */
    double more_calls = (double)blame->cost.calls / (double)blame->typical_calls;
    double more_time = (double)blame->cost.inclusive_ns / (double)uh_max(blame->typical_ns, 1);
    return more_calls > 1 && more_calls >= more_time / more_calls ? UH_CAUSE_MORE_CALLS
                                                                  : UH_CAUSE_SLOWER_CALLS;
}

uh_blame uh_blame_on(const uh_comparison *c, uint32_t path)
{
    uh_blame blame = {
        .cost = uh_cost_at(c, c->at, path),
        .typical_calls = uh_usual_for(c, path, UH_MEASURE_CALLS).typical,
        .typical_ns = uh_usual_for(c, path, UH_MEASURE_INCLUSIVE).typical,
    };
    if (blame.typical_ns == 0)
        blame.typical_calls = 0;
    blame.charge = blame.origin = (uh_charge){path, blame.cost.site, kind_of(c, &blame)};
    return blame;
}

/* A path's inclusive time, as if the padding had stayed as it usually is. */
static int64_t unpadded_ns(const inquiry *q, const uh_cost *cost)
{
    bool padded = g_hash_table_contains(q->padded, GUINT_TO_POINTER(cost->path));
    return cost->inclusive_ns - (padded ? q->padding.change_ns : 0);
}

static suspect suspect_of(const inquiry *q, const uh_cost *cost)
{
    uh_usual usual = uh_usual_for(q->c, cost->path, UH_MEASURE_INCLUSIVE);

    return (suspect){.path = cost->path,
                     .excess_ns = unpadded_ns(q, cost) - usual.typical,
                     .spread_ns = usual.spread,
                     .typical_ns = usual.typical};
}

/* The same for its exclusive time. */
static suspect own_part_of(const inquiry *q, const uh_cost *cost)
{
    uh_usual usual = uh_usual_for(q->c, cost->path, UH_MEASURE_EXCLUSIVE);
    return (suspect){.excess_ns =
                         cost->path == q->padding.path ? 0 : cost->exclusive_ns - usual.typical,
                     .spread_ns = usual.spread};
}

/* The children with at least `least_ns` of time, worst first. The caller frees the array. */
static GArray *children_of(const inquiry *q, uint32_t path, int64_t least_ns)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(suspect));
    size_t count;
    const uh_cost *costs = uh_costs_under(q->c->profiles[q->c->at], path, &count);
    for (size_t i = 0; i < count; i++) {
        if (unpadded_ns(q, &costs[i]) >= least_ns) {
            suspect child = suspect_of(q, &costs[i]);
            g_array_append_val(children, child);
        }
    }
    uh_sort_descending(children, offsetof(suspect, excess_ns));
    return children;
}

static bool exceeds_noise(const suspect *s, int64_t excess_ns)
{
    return (double)excess_ns >= beyond_noise * (double)s->spread_ns;
}

/* Makes suspects of the children that are causes of their own, and returns their excess. If the
 * path is called `more_often` by some factor, a child must have grown by well more than that. */
static int64_t hand_on(inquiry *q, const suspect *s, int64_t own_ns, double more_often)
{
    g_autoptr(GArray) children = children_of(q, s->path, q->enough_ns);
    int64_t handed_ns = 0;
    for (guint i = 0; i < children->len; i++) {
        suspect *child = &g_array_index(children, suspect, i);
        bool dominates = (double)child->excess_ns >= dominant * (double)s->excess_ns;
        int64_t left_ns = s->path ? s->excess_ns - uh_max(own_ns, 0) - handed_ns : 0;
        if (child->excess_ns < q->enough_ns || (s->origin.path && !dominates) ||
            (double)child->excess_ns < sizeable * (double)left_ns)
            break;
        if ((!dominates && !exceeds_noise(child, child->excess_ns)) ||
            (double)child->excess_ns <
                (out_of_proportion * more_often - 1) * (double)child->typical_ns)
            continue;
        child->origin = s->origin;

        g_array_append_val(q->suspects, *child);
        handed_ns = uh_add_capped(handed_ns, child->excess_ns);
    }
    return handed_ns;
}

/* A path's excess as the sum of its parts. Routine work that is too small to be seen in the path's
 * own figures is seen in theirs. */
static int64_t excess_by_parts(const inquiry *q, uint32_t path, int64_t own_ns)
{
    g_autoptr(GArray) children = children_of(q, path, 0);
    for (guint i = 0; i < children->len; i++)
        own_ns += g_array_index(children, suspect, i).excess_ns;
    return own_ns;
}

static void examine(inquiry *q, suspect s)
{
    uh_blame blame = uh_blame_on(q->c, s.path);
    uh_cause_kind kind = blame.charge.kind;
    if (!s.origin.path && (kind == UH_CAUSE_NEW_WORK || kind == UH_CAUSE_MORE_CALLS))
        s.origin = blame.charge;
    if (s.origin.path && kind != UH_CAUSE_PROFILER)
        blame.origin = s.origin;

    suspect own = own_part_of(q, &blame.cost);
    double more_often =
        kind == UH_CAUSE_MORE_CALLS ? (double)blame.cost.calls / (double)blame.typical_calls : 0;
    int64_t handed_ns = hand_on(q, &s, own.excess_ns, more_often);
    blame.excess_ns = s.excess_ns - handed_ns;
    if (blame.excess_ns < q->enough_ns)
        return;

    int64_t by_parts_ns = uh_max(excess_by_parts(q, s.path, own.excess_ns) - handed_ns, 0);
    if (blame.excess_ns - by_parts_ns >= q->enough_ns) {
        q->routine_ns += blame.excess_ns - by_parts_ns;
        blame.excess_ns = by_parts_ns;
    }
    bool is_real = exceeds_noise(own.excess_ns >= blame.excess_ns / 2 ? &own : &s, blame.excess_ns);
    if (blame.excess_ns >= q->enough_ns && (handed_ns == 0 || is_real))
        g_array_append_val(q->blames, blame);
}

GArray *uh_find_causes(const uh_comparison *c, uh_padding padding, int64_t excess_ns,
                       int64_t *routine_ns)
{
    g_autoptr(GHashTable) padded = g_hash_table_new(nullptr, nullptr);
    for (uint32_t path = padding.path; path != 0; path = c->paths->all[path].parent)
        g_hash_table_add(padded, GUINT_TO_POINTER(path));
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    inquiry q = {c,        padding,
                 padded,   uh_max(excess_ns / UH_WORTH_NAMING, 1),
                 suspects, g_array_new(FALSE, FALSE, sizeof(uh_blame)),
                 0};

    hand_on(&q, &(suspect){.excess_ns = excess_ns}, 0, 0);
    for (guint i = 0; i < suspects->len; i++)
        examine(&q, g_array_index(suspects, suspect, i));
    uh_sort_descending(q.blames, offsetof(uh_blame, excess_ns));
    if (routine_ns)
        *routine_ns = q.routine_ns;
    return q.blames;
}

int64_t uh_fit_blames(GArray *blames, int64_t most_ns)
{
    int64_t sum_ns = 0;
    for (guint i = 0; i < blames->len; i++)
        sum_ns = uh_add_capped(sum_ns, g_array_index(blames, uh_blame, i).excess_ns);
    for (guint i = 0; sum_ns > most_ns && i < blames->len; i++) {
        int64_t *excess_ns = &g_array_index(blames, uh_blame, i).excess_ns;
        *excess_ns = (int64_t)((double)*excess_ns / (double)sum_ns * (double)most_ns);
    }
    return uh_min(sum_ns, most_ns);
}
