/* `find --by KEY`: the statistics of the zones that match, for each value of a metadata key. */
#include "format/hash.h"
#include "query/search/find.h"
#include "query/units.h"

#include <math.h>

enum {
    MOST_VALUES = 250000,
    MOST_VALUE_BYTES = 16 << 20,
    MEDIAN_MEMORY = 32 << 20,
    WORKER_MEMORY = 40 << 20, /* for all workers' figures: very many values get fewer workers */
};

typedef struct value_row {
    uh_value value;
    const char *text;
    int64_t count;
    int64_t total_ns;
    int64_t min_ns;
    int64_t max_ns;
    int64_t mean_ns;
    int64_t median_ns;
} value_row;

const uh_field uh_value_fields[] = {
    UH_FIELD(value_row, value, "value", nullptr, VALUE),
    UH_FIELD(value_row, count, "count", "count", COUNT),
    UH_FIELD(value_row, total_ns, "total_ns", "total", DURATION),
    UH_FIELD(value_row, min_ns, "min_ns", "min", DURATION),
    UH_FIELD(value_row, max_ns, "max_ns", "max", DURATION),
    UH_FIELD(value_row, mean_ns, "mean_ns", "mean", DURATION),
    UH_FIELD(value_row, median_ns, "median_ns", "median", DURATION),
    UH_FIELD(value_row, text, nullptr, "value", TEXT), /* last in text, where it can be long */
    {0},
};

typedef struct group {
    int64_t type;
    int64_t number;
    uh_span text;
    size_t index;
} group;

typedef struct grouping {
    uh_search *search;
    uh_span key;

    pthread_mutex_t lock; /* for what follows, while the values are being listed */
    GHashTable *groups;
    size_t text_bytes;
    uint64_t members;
    int64_t others; /* that lack the key */

    uh_medians *medians;
    bool is_main_pass;
    unsigned workers;
    uh_wide_sum *totals[UH_MAX_WORKERS]; /* by group */
} grouping;

static guint hash_group(gconstpointer key)
{
    const group *g = key;
    uint64_t hash = g->text.size ? uh_hash(g->text) : (uint64_t)g->number;
    return (guint)(hash ^ hash >> 32);
}

static gboolean same_group(gconstpointer left, gconstpointer right)
{
    const group *a = left;
    const group *b = right;
    return a->type == b->type && a->number == b->number && uh_same_bytes(a->text, b->text);
}

/* Returns false if the zone lacks the key. The text lasts until the worker's next call. */
static bool value_of(const grouping *g, unsigned worker, size_t zone, group *value)
{
    uh_argument a;
    if (!uh_argument_named(uh_metadata_of(g->search->metadata, worker, zone), g->key, &a))
        return false;
    if (a.type == UH_VALUE_REAL) {
        /* So that 1.0 goes with 1, and all NaNs together. */
        double real = (double)uh_number_in(a.type, a.number);
        uh_record plain = uh_counter_note(0, isnan(real) ? NAN : real);
        *value = (group){.type = plain.counter.type, .number = plain.counter.number};
    } else if (a.type == UH_VALUE_INTEGER) {
        *value = (group){.type = a.type, .number = a.number};
    } else {
        *value = (group){.type = UH_VALUE_TEXT, .text = a.text};
    }
    return true;
}

static bool has_too_many(const grouping *g)
{
    return g_hash_table_size(g->groups) > MOST_VALUES || g->text_bytes > MOST_VALUE_BYTES;
}

static void add_group(grouping *g, group value)
{
    group *kept = g_malloc(sizeof *kept + value.text.size);
    *kept = value;
    kept->index = g_hash_table_size(g->groups);
    if (value.text.size > 0)
        kept->text.data = memcpy(kept + 1, value.text.data, value.text.size);
    g->text_bytes += value.text.size;
    g_hash_table_add(g->groups, kept);
}

static void list_values(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    grouping *g = context;
    const GArray *matches = uh_search_block(g->search, worker, index, walk);
    pthread_mutex_lock(&g->lock);
    for (guint i = 0; i < matches->len && !has_too_many(g); i++) {
        group value;
        bool has_key = value_of(g, worker, g_array_index(matches, uint32_t, i), &value);
        g->members += has_key;
        g->others += !has_key;
        if (has_key && !g_hash_table_contains(g->groups, &value))
            add_group(g, value);
    }
    pthread_mutex_unlock(&g->lock);
}

static void add_times(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    grouping *g = context;
    const GArray *matches = uh_search_block(g->search, worker, index, walk);
    uh_probe *probes = uh_medians_probes(g->medians, worker);
    for (guint i = 0; i < matches->len; i++) {
        uint32_t zone = g_array_index(matches, uint32_t, i);
        group value;
        const group *home =
            value_of(g, worker, zone, &value) ? g_hash_table_lookup(g->groups, &value) : nullptr;
        if (!home)
            continue;
        int64_t time_ns = uh_search_time(g->search, &walk->zones[zone]);
        uh_probe_add(&probes[home->index], g->medians, time_ns);
        if (g->is_main_pass)
            g->totals[worker][home->index] += (uint64_t)time_ns;
    }
}

static value_row row_of(const grouping *g, const group *home, uh_report *report)
{
    uh_wide_sum total_ns = 0;
    for (unsigned worker = 0; worker < g->workers; worker++)
        total_ns += g->totals[worker][home->index];
    uh_spread spread = uh_medians_result(g->medians, home->index);
    uh_value value = uh_report_value(report, home->type, home->number, home->text);
    return (value_row){
        .value = value,
        .text = uh_value_text(report, value),
        .count = spread.count,
        .total_ns = uh_narrow_sum(total_ns),
        .min_ns = spread.min,
        .max_ns = spread.max,
        .mean_ns = uh_mean(total_ns, uh_max(spread.count, 1)),
        .median_ns = spread.median,
    };
}

static int most_time_first(gconstpointer left, gconstpointer right)
{
    const value_row *a = left;
    const value_row *b = right;
    int order = uh_order(b->total_ns, a->total_ns);
    order = order ? order : uh_order(a->value.type, b->value.type);
    if (order || a->value.type >= UH_VALUE_TEXT)
        return order ? order : strcmp(a->value.text, b->value.text);
    return uh_order(a->value.integer, b->value.integer);
}

static GArray *measure(grouping *g, uh_report *report)
{
    size_t count = g_hash_table_size(g->groups);
    size_t per_worker = (count + 1) * (sizeof(uh_wide_sum) + sizeof(uh_probe));
    g->workers = (unsigned)CLAMP(WORKER_MEMORY / per_worker, 1, uh_worker_count());
    g->medians = uh_medians_new(count, g->members, g->workers, MEDIAN_MEMORY);
    for (unsigned worker = 0; worker < g->workers; worker++)
        g->totals[worker] = g_new0(uh_wide_sum, count);
    for (uh_pass pass = {}; count > 0 && uh_medians_next_pass(g->medians, &pass);) {
        g->is_main_pass = pass.is_main;
        uh_scan(&g->search->selection, pass.share, g->workers, add_times, g);
    }

    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(value_row), (guint)count);
    GHashTableIter next;
    g_hash_table_iter_init(&next, g->groups);
    for (gpointer home; g_hash_table_iter_next(&next, &home, nullptr);) {
        value_row row = row_of(g, home, report);
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, most_time_first);
    for (unsigned worker = 0; worker < g->workers; worker++)
        g_free(g->totals[worker]);
    uh_medians_free(g->medians);
    return rows;
}

bool uh_find_by_value(const uh_question *question, uh_search *search, const char *key,
                      uh_found *found, GError **error)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(hash_group, same_group, g_free, nullptr);
    grouping g = {search, uh_text(key), PTHREAD_MUTEX_INITIALIZER, .groups = groups};
    uh_scan(&search->selection, 1, uh_worker_count(), list_values, &g);
    if (has_too_many(&g)) {
        g_set_error(
            error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
            "'%s' has too many values for --by, which takes up to %s, or %s of text; narrow "
            "the search with --timer, --where, --longer, or --from and --to",
            key, uh_show_count(MOST_VALUES).text, uh_show_bytes(MOST_VALUE_BYTES).text);
        return false;
    }
    found->values = uh_report_rows(question->report, measure(&g, question->report));
    found->zones = (int64_t)g.members;
    found->left_out = g.others;
    found->durations = uh_no_durations;
    return true;
}
