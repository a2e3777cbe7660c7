#include "query/timers.h"

#include "query/units.h"

/* Equal texts of a trace are the same pointer. */

static guint hash_name(gconstpointer site)
{
    return g_direct_hash(((const uh_source_site *)site)->name);
}

static gboolean same_name(gconstpointer left, gconstpointer right)
{
    const uh_source_site *a = left;
    const uh_source_site *b = right;
    return a->name == b->name &&
           (a->kind == b->kind || !(uh_is_interlude(a->kind) || uh_is_interlude(b->kind)));
}

static guint hash_place(gconstpointer key)
{
    const uh_source_site *site = key;
    return hash_name(site) ^ (g_direct_hash(site->file) + (guint)site->line) * 0x9e3779b9U;
}

static gboolean same_place(gconstpointer left, gconstpointer right)
{
    const uh_source_site *a = left;
    const uh_source_site *b = right;
    return same_name(a, b) && a->file == b->file && a->line == b->line;
}

static guint hash_file(gconstpointer site)
{
    return g_direct_hash(((const uh_source_site *)site)->file);
}

static gboolean same_file(gconstpointer left, gconstpointer right)
{
    return ((const uh_source_site *)left)->file == ((const uh_source_site *)right)->file;
}

uh_timers uh_timers_new(const uh_trace *trace, bool by_site)
{
    return uh_group_sites(trace->sites, by_site ? UH_BY_PLACE : UH_BY_NAME);
}

uh_timers uh_group_sites(const GArray *sites, uh_grouping grouping)
{
    g_autoptr(GHashTable) known = grouping == UH_BY_NAME ? g_hash_table_new(hash_name, same_name)
                                  : grouping == UH_BY_PLACE
                                      ? g_hash_table_new(hash_place, same_place)
                                      : g_hash_table_new(hash_file, same_file);
    uh_timers timers = {g_new(uint32_t, sites->len), g_new(const uh_source_site *, sites->len), 0};
    for (guint id = 0; id < sites->len; id++) {
        uh_source_site *site = &g_array_index(sites, uh_source_site, id);
        gpointer timer = GUINT_TO_POINTER(timers.count);
        if (!g_hash_table_lookup_extended(known, site, nullptr, &timer)) {
            timer = GUINT_TO_POINTER(timers.count);
            timers.sites[timers.count++] = site;
            g_hash_table_insert(known, site, timer);
        }
        timers.of_site[id] = GPOINTER_TO_UINT(timer);
    }
    return timers;
}

void uh_timers_free(uh_timers *timers)
{
    g_free(timers->of_site);
    g_free(timers->sites);
}

void uh_warn_of_profiler_time(uh_report *report, int64_t total_ns)
{
    uh_report_warn(report,
                   "threads waited %s for the profiler; that is in the inclusive time of the zones "
                   "around the waits, but in no exclusive time",
                   uh_show_duration(total_ns).text);
}
