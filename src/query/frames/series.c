#include "query/frames/series.h"

#include "query/frames/frame_hints.h"
#include "query/frames/frame_pages.h"

const uh_field uh_series_fields[] = {
    UH_FIELD(uh_series_name, name, "name", "other series", TEXT),
    UH_FIELD(uh_series_name, track, "track", "track", TEXT),
    UH_FIELD(uh_series_name, track_id, "track_id", "id", TEXT),
    UH_FIELD(uh_series_name, track_number, "track_number", nullptr, NUMBER),
    UH_FIELD(uh_series_name, frames, "frames", "frames", COUNT),
    {0},
};

typedef struct tally {
    uint32_t owner;
    const char *name;
    int64_t frames;
} tally;

/* One pass over all sources, which counts the frames of every series. */
typedef struct census {
    uh_frame_finder *finder;
    GHashTable *tallies[UH_MAX_WORKERS];

    /* By source. */
    uh_frame_extent *extents;
    const char **names; /* of its frames; NULL if they have several */

    const tally *chosen;
} census;

static guint hash_tally(gconstpointer key)
{
    const tally *t = key;
    return g_direct_hash(t->name) ^ t->owner * 0x9e3779b9U;
}

static gboolean same_series(gconstpointer left, gconstpointer right)
{
    const tally *a = left;
    const tally *b = right;
    return a->owner == b->owner && a->name == b->name;
}

static void add_tally(GHashTable *tallies, const tally *more)
{
    tally *sum = g_hash_table_lookup(tallies, more);
    if (sum) {
        sum->frames += more->frames;
    } else if (more->frames > 0) {
        g_hash_table_add(tallies, g_memdup2(more, sizeof *more));
    }
}

static uint32_t owner_of(const uh_frame_finder *finder, size_t source)
{
    return uh_track_at(finder->trace, uh_source_at(finder, source)->run.first->track)->owner;
}

static void count_source(void *context, uh_scanner *scanner, size_t source)
{
    census *c = context;
    g_autoptr(GArray) bundles = uh_survey_source(c->finder, source, nullptr, scanner);
    c->extents[source] = uh_extent_of(bundles);

    tally streak = {.owner = owner_of(c->finder, source)};
    for (guint i = 0; i < bundles->len; i++) {
        const uh_bundle *bundle = &g_array_index(bundles, uh_bundle, i);
        const char *name = uh_site_at(c->finder->trace, bundle->longest.site)->name;
        if (name != streak.name) {
            add_tally(c->tallies[scanner->worker], &streak);
            streak.name = name;
            streak.frames = 0;
        }
        streak.frames += bundle->count;
    }
    add_tally(c->tallies[scanner->worker], &streak);
    c->names[source] = (size_t)streak.frames == c->extents[source].count ? streak.name : nullptr;
}

static int by_most_frames(gconstpointer left, gconstpointer right)
{
    const tally *a = left;
    const tally *b = right;
    if (a->frames != b->frames)
        return uh_order(b->frames, a->frames);
    if (a->owner != b->owner)
        return uh_order(a->owner, b->owner);
    return strcmp(a->name, b->name);
}

/* Returns a tally for each series, the largest first. */
static GArray *count_all(census *c)
{
    unsigned workers = uh_worker_count();
    for (unsigned i = 0; i < workers; i++)
        c->tallies[i] = g_hash_table_new_full(hash_tally, same_series, g_free, nullptr);
    uh_parallel(c->finder->trace, c->finder->sources->len, workers, count_source, c);

    GArray *all = g_array_new(FALSE, FALSE, sizeof(tally));
    for (unsigned i = workers; i-- > 0;) {
        GHashTableIter tallies;
        g_hash_table_iter_init(&tallies, c->tallies[i]);
        for (gpointer next; g_hash_table_iter_next(&tallies, &next, nullptr);) {
            if (i > 0)
                add_tally(c->tallies[0], next);
            else
                g_array_append_vals(all, next, 1);
        }
        g_hash_table_unref(c->tallies[i]);
    }
    g_array_sort(all, by_most_frames);
    return all;
}

/* Leaves in a source's extent only the frames of the chosen series. */
static void narrow_source(void *context, uh_scanner *scanner, size_t source)
{
    census *c = context;
    const char *name = c->names[source];
    if (owner_of(c->finder, source) != c->chosen->owner || (name && name != c->chosen->name)) {
        c->extents[source].count = 0;
    } else if (!name && c->extents[source].count > 0) {
        g_autoptr(GArray) bundles = uh_survey_source(c->finder, source, c->chosen->name, scanner);
        c->extents[source] = uh_extent_of(bundles);
    }
}

static void explain_absence(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    const char *where = uh_request_names_tracks(request) ? "those threads" : "this trace";
    if (request->frame && !uh_zone_named(question->trace, request->frame, error))
        return;
    if (request->frame || request->frame_depth >= 0) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "no such zone is%s in %s",
                    request->frame_depth >= 0 ? " at that depth" : "", where);
        return;
    }
    g_autofree char *hints = uh_frame_hints_text(uh_frame_hints(question));
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "no frames are marked in %s; mark them with UH_FRAME, or choose a zone with "
                "--frame NAME%s%s",
                where, *hints ? ". These look like frames:" : " (`unhitch stats` lists the names)",
                hints);
}

static uh_series_name name_of(const uh_trace *trace, const tally *t)
{
    const uh_track *track = uh_track_at(trace, t->owner);
    return (uh_series_name){t->name, track->name, track->os_id, t->owner, t->frames};
}

static void warn_of_numbering(const uh_question *question, const uh_series *series)
{
    uh_frame_reader reader = {.series = series};
    uh_frame last = uh_frame_at(&reader, series->first_shown + series->shown - 1);
    uh_frame_reader_free(&reader);

    const GArray *gaps = question->trace->gaps;
    for (guint i = 0; i < gaps->len; i++) {
        const uh_gap *gap = &g_array_index(gaps, uh_gap, i);
        bool paused = gap->reason == UH_GAP_PAUSED;
        if ((paused || gap->track == last.track) && gap->begin_ns <= last.start_ns) {
            uh_report_warn(question->report,
                           "frames %s have no number, so those after it may have lower numbers "
                           "than in the program",
                           paused ? "in a pause" : "that are lost in a gap");
            return;
        }
    }
}

static bool find_series(const uh_question *question, bool is_glance, uh_series *series,
                        GError **error)
{
    uh_frame_finder *finder = uh_frame_finder_new(question);
    finder->is_glance = is_glance;
    g_autofree uh_frame_extent *extents = g_new(uh_frame_extent, finder->sources->len);
    g_autofree const char **names = g_new(const char *, finder->sources->len);
    census c = {.finder = finder, .extents = extents, .names = names};
    g_autoptr(GArray) all = count_all(&c);
    if (all->len == 0) {
        if (error)
            explain_absence(question, error);
        return false;
    }

    GArray *others = g_array_new(FALSE, FALSE, sizeof(uh_series_name));
    for (guint i = 1; i < all->len; i++) {
        uh_series_name other = name_of(question->trace, &g_array_index(all, tally, i));
        g_array_append_val(others, other);
    }
    c.chosen = &g_array_index(all, tally, 0);
    *series = (uh_series){.name = name_of(question->trace, c.chosen),
                          .others = uh_report_rows(question->report, others)};
    uh_parallel(question->trace, finder->sources->len, uh_worker_count(), narrow_source, &c);
    uh_make_pages(question, finder, extents, series);
    if (series->shown > 0 && question->trace->gaps->len > 0)
        warn_of_numbering(question, series);
    return true;
}

uh_sampling uh_sampling_of(const uh_series *series, double share)
{
    enum {
        LEAST_RUN = 256,
        MOST_RUNS = 512, /* as going to a run costs as much as reading many frames */
    };
    size_t length = MAX(LEAST_RUN, series->shown / MOST_RUNS);
    return (uh_sampling){length, (size_t)((double)length / share)};
}

bool uh_find_series(const uh_question *question, uh_series *series, GError **error)
{
    return find_series(question, false, series, error);
}

bool uh_glance_at_series(const uh_question *question, uh_series *series, GError **error)
{
    return find_series(question, true, series, error);
}
