#include "query/memory/census.h"

typedef struct counting {
    const uh_survey *survey;
    const uint32_t *site_of; /* by origin */
    double slices_per_ns;
    uh_census *parts[UH_MAX_WORKERS];
    uh_census *part; /* in a worker's copy, its own */
} counting;

static const int64_t lifetime_limits[UH_TIMED_CLASSES] = {
    1'000,
    10'000,
    100'000,
    1'000'000,
    10'000'000,
    100'000'000,
    1'000'000'000,
    10'000'000'000,
    100'000'000'000,
    1'000'000'000'000,
    10'000'000'000'000,
};

int64_t uh_lifetime_limit(size_t class)
{
    return lifetime_limits[class];
}

/* Counts rather than searches, as a branch on lifetimes is hard to predict. */
static inline size_t lifetime_class(int64_t ns)
{
    size_t class = 0;
#pragma GCC unroll UH_TIMED_CLASSES
    for (size_t i = 0; i < UH_TIMED_CLASSES; i++)
        class += ns >= lifetime_limits[i];
    return class;
}

static size_t size_class(int64_t size)
{
    return size > 1 ? g_bit_storage((gulong)size - 1) : 0;
}

/* Takes a time in the window. */
static size_t slice_of(const counting *c, int64_t time_ns)
{
    int slice = (int)((double)(time_ns - c->survey->window.from_ns) * c->slices_per_ns);
    return (size_t)MIN(slice, UH_SLICES - 1);
}

[[gnu::always_inline]] static inline void visit(void *context, const uh_life *life,
                                                const uh_stay *stay, double sign)
{
    const counting *c = context;
    uh_window window = c->survey->window;
    uh_census *part = c->part;
    uh_site_tally *tally = &part->tallies[c->site_of[life->origin]];
#pragma GCC unroll UH_MEASURES
    for (uh_measure measure = 0; measure < UH_MEASURES; measure++) {
        if (uh_counts_as(measure, c->survey, life, stay))
            uh_add_life(&tally->of[measure], life, sign);
    }
    if (!life->is_recount && uh_is_within(window, stay->live.from_ns))
        tally->changes[slice_of(c, stay->live.from_ns)] += sign * life->estimate.bytes;
    if (uh_is_within(window, stay->live.to_ns))
        tally->changes[slice_of(c, stay->live.to_ns)] -= sign * life->estimate.bytes;

    bool is_freed = uh_is_within(window, stay->end_ns);
    part->frees += is_freed ? (int)sign : 0;
    part->promotions += uh_is_within(window, life->promoted_ns) ? (int)sign : 0;
    if (!uh_is_within(window, stay->begin_ns))
        return;
    size_t class = is_freed ? lifetime_class(stay->end_ns - stay->begin_ns) : UH_STILL_LIVE;
    uh_add_life(&part->lifetimes[class], life, sign);
    if (life->is_recount)
        return;
    part->is_busy[slice_of(c, stay->begin_ns)] = true;
    uh_add_life(&part->sizes[size_class(life->size)], life, sign);
}

static void count_block(void *context, uh_scanner *scanner, size_t index)
{
    counting c = *(const counting *)context;
    c.part = c.parts[scanner->worker];
    uh_visit_lives(c.survey, scanner, index, c.site_of, visit, &c);
}

static void add_amounts(uh_amount *sums, const uh_amount *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        uh_add_amount(&sums[i], amounts[i], 1);
}

static void merge(uh_census *census, const uh_census *part)
{
    for (guint site = 0; site < census->sites->len; site++) {
        add_amounts(census->tallies[site].of, part->tallies[site].of, UH_MEASURES);
        for (size_t slice = 0; slice < UH_SLICES; slice++)
            census->tallies[site].changes[slice] += part->tallies[site].changes[slice];
    }
    census->frees += part->frees;
    census->promotions += part->promotions;
    add_amounts(census->sizes, part->sizes, UH_COUNT(part->sizes));
    add_amounts(census->lifetimes, part->lifetimes, UH_COUNT(part->lifetimes));
    for (size_t slice = 0; slice < UH_SLICES; slice++)
        census->is_busy[slice] |= part->is_busy[slice];
}

/* Lists the sites, and returns that of each origin, which the caller frees. */
static uint32_t *find_sites(const uh_survey *survey, uh_grouping grouping, GPtrArray *sites)
{
    const uh_stack_table *table = &survey->table;
    uh_timers groups = uh_group_sites(table->frames, grouping);
    g_autofree uint32_t *frames = uh_innermost_frames(table, survey->selection->hidden);
    g_autofree uint32_t *numbers = g_new0(uint32_t, groups.count); /* from 1 */
    uint32_t *site_of = g_new(uint32_t, table->origins->len);
    for (guint id = 0; id < table->origins->len; id++) {
        uint32_t group = groups.of_site[frames[uh_origin_at(table, id)->stack]];
        if (numbers[group] == 0) {
            g_ptr_array_add(sites, (gpointer)groups.sites[group]);
            numbers[group] = sites->len;
        }
        site_of[id] = numbers[group] - 1;
    }
    uh_timers_free(&groups);
    return site_of;
}

static uh_census *new_part(GPtrArray *sites)
{
    uh_census *part = g_new0(uh_census, 1);
    part->sites = g_ptr_array_ref(sites);
    part->tallies = g_new0(uh_site_tally, sites->len);
    return part;
}

static void free_part(gpointer data)
{
    uh_census *part = data;
    g_ptr_array_unref(part->sites);
    g_free(part->tallies);
    g_free(part);
}

const uh_census *uh_take_census(const uh_survey *survey, uh_grouping grouping)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_autofree uint32_t *site_of = find_sites(survey, grouping, sites);
    counting c = {survey, site_of,
                  UH_SLICES / (double)(survey->window.to_ns - survey->window.from_ns),
                  .parts = {new_part(sites)}};
    for (unsigned worker = 1; worker < uh_worker_count(); worker++)
        c.parts[worker] = new_part(sites);
    uh_survey_scan(survey, count_block, &c);

    uh_census *census = uh_report_keep(survey->question->report, c.parts[0], free_part);
    for (unsigned worker = 1; worker < UH_MAX_WORKERS && c.parts[worker]; worker++) {
        merge(census, c.parts[worker]);
        free_part(c.parts[worker]);
    }
    for (guint site = 0; site < sites->len; site++)
        add_amounts(census->total, census->tallies[site].of, UH_MEASURES);
    return census;
}

double uh_growth_of(const uh_census *census, const uh_site_tally *tally)
{
    double levels[UH_SLICES];
    size_t count = 0;
    double level = 0;
    for (size_t slice = 0; slice < UH_SLICES; slice++) {
        level += tally->changes[slice];
        if (census->is_busy[slice])
            levels[count++] = level;
    }
    return uh_steady_growth(levels, count);
}
