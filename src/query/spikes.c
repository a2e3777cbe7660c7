/* The `spikes` query: the frames that stand out, each with its causes, and those grouped. */
#include "drain/spike_rule.h"
#include "query/causes.h"
#include "query/rank.h"
#include "query/units.h"
#include "query/whereabouts.h"

enum {
    COMPARED = 16,        /* ordinary frames, the nearest, that a spike is compared with */
    SPIKES_PER_TASK = 16, /* neighbouring spikes share the reading of blocks and frames */
};

typedef struct cause {
    const char **path;
    const char *kind;
    int64_t excess_ns;
    int64_t calls;
    int64_t typical_calls;
    uh_place place;
} cause;

typedef struct spike {
    uh_frame frame;
    const char *remark;
    int64_t typical_ns;
    int64_t excess_ns;
    const char *wall_time;
    uh_rows causes;
} spike;

typedef struct cluster {
    const char **path;
    const char *kind;
    int64_t spikes;
    int64_t lost_ns;
    int64_t worst_frame;
} cluster;

typedef struct spikes {
    uh_series_name series;
    uh_rows clusters;
    uh_rows spikes;
    uh_rows others;
} spikes;

static const uh_field cause_fields[] = {
    UH_FIELD(cause, excess_ns, "excess_ns", "excess", DURATION),
    UH_FIELD(cause, kind, "kind", "kind", TEXT),
    UH_FIELD(cause, calls, "calls", "calls", COUNT),
    UH_FIELD(cause, typical_calls, "typical_calls", "usually", COUNT),
    UH_PLACE_FIELDS(cause),
    UH_FIELD(cause, path, "path", "cause", PATH),
    {0},
};

static const uh_field spike_fields[] = {
    UH_FIELD(spike, frame.number, "frame", "frame", NUMBER),
    UH_FIELD(spike, frame.start_ns, "start_ns", "start", TIME),
    UH_FIELD(spike, wall_time, "wall_time", NULL, TEXT),
    UH_FIELD(spike, frame.duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(spike, remark, NULL, "", TEXT),
    UH_FIELD(spike, frame.open, "open", NULL, FLAG),
    UH_FIELD(spike, typical_ns, "typical_ns", "typical", DURATION),
    UH_NESTED(spike, causes, "causes", "", ALL_ROWS, cause_fields),
    {0},
};

static const uh_field cluster_fields[] = {
    UH_FIELD(cluster, lost_ns, "lost_ns", "time lost", DURATION),
    UH_FIELD(cluster, spikes, "count", "spikes", COUNT),
    UH_FIELD(cluster, worst_frame, "worst_frame", "worst frame", NUMBER),
    UH_FIELD(cluster, kind, "kind", "kind", TEXT),
    UH_FIELD(cluster, path, "path", "main cause", PATH),
    {0},
};

static const uh_field fields[] = {
    UH_NESTED(spikes, series, "series", NULL, GROUP, uh_series_fields),
    UH_NESTED(spikes, clusters, "clusters", "", ROWS, cluster_fields),
    UH_NESTED(spikes, spikes, "spikes", "", ROWS, spike_fields),
    UH_NESTED(spikes, others, "other_series", "", ROWS, uh_series_fields),
    {0},
};

typedef struct inquiry {
    const uh_question *question;
    uh_timers timers;
    const uh_series *series;
    bool *is_ordinary; /* by frame: finished, and no spike */
    GArray *spikes;    /* those in the window */
    pthread_mutex_t report_lock;
} inquiry;

/* An unfinished frame lasted at least as long as is known, and so can be judged by that. But if the
 * program came to a proper end, the excess is only that of its shutting down. */
static void add_spike(inquiry *q, const uh_frame *frame, int64_t typical_ns)
{
    const uh_trace *trace = q->question->trace;
    if (frame->open && trace->finished && !trace->signal) {
        uh_report_warn(q->question->report,
                       "frame %" G_GINT64_FORMAT
                       " is not counted as a spike, as it never ended; it had lasted %s",
                       frame->number, uh_show_duration(frame->duration_ns).text);
        return;
    }
    spike found = {
        .frame = *frame,
        .remark = frame->open ? "unfinished" : NULL,
        .typical_ns = typical_ns,
        .excess_ns = frame->duration_ns - typical_ns,
    };
    g_array_append_val(q->spikes, found);
}

static void find_spikes(inquiry *q)
{
    const uh_series *series = q->series;
    uh_frame_reader reader = {.series = series};
    uh_neighbourhood around = {0};
    size_t first = 0; /* the neighbourhood has the finished frames from here to `end` */
    size_t end = 0;
    for (size_t i = 0; i < series->count; i++) {
        size_t wanted_end = MIN(MAX(i + UH_NEIGHBOURHOOD / 2 + 1, UH_NEIGHBOURHOOD), series->count);
        for (; first + UH_NEIGHBOURHOOD < wanted_end; first++) {
            uh_frame leaving = uh_frame_at(&reader, first);
            if (!leaving.open)
                uh_neighbourhood_remove(&around, leaving.duration_ns);
        }
        for (; end < wanted_end; end++) {
            uh_frame coming = uh_frame_at(&reader, end);
            if (!coming.open)
                uh_neighbourhood_add(&around, coming.duration_ns);
        }
        uh_frame frame = uh_frame_at(&reader, i);
        bool is_spike = uh_is_spike(&around, frame.duration_ns, uh_max(frame.budget_ns, 0));
        q->is_ordinary[i] = !is_spike && !frame.open;
        if (is_spike && i - series->first_shown < series->shown)
            add_spike(q, &frame, uh_typical_duration(&around));
    }
    uh_frame_reader_free(&reader);
}

/* Gives the profiles of the ordinary frames nearest to a spike, and returns the spike's own. They
 * are made in order of time, and `made` keeps them by number. */
static GArray *profile_around(const inquiry *q, uh_profiler *profiler, GHashTable *made,
                              size_t frame, GPtrArray *neighbours)
{
    size_t first = frame;
    size_t last = frame;
    for (size_t taken = 0, step = 0; taken < COMPARED && step < UH_NEIGHBOURHOOD; step++) {
        if (first > 0)
            taken += q->is_ordinary[--first];
        if (last + 1 < q->series->count)
            taken += q->is_ordinary[++last];
    }
    uh_frame_reader reader = {.series = q->series};
    for (size_t i = first; i <= last; i++) {
        GArray *profile = g_hash_table_lookup(made, GSIZE_TO_POINTER(i));
        if (!profile && (i == frame || q->is_ordinary[i])) {
            uh_frame one = uh_frame_at(&reader, i);
            profile = uh_profile_frame(profiler, &one);
            g_hash_table_insert(made, GSIZE_TO_POINTER(i), profile);
        }
        if (q->is_ordinary[i])
            g_ptr_array_add(neighbours, profile);
    }
    uh_frame_reader_free(&reader);
    return g_hash_table_lookup(made, GSIZE_TO_POINTER(frame));
}

static cause describe(const uh_profiler *profiler, const uh_blame *blame, uh_report *report)
{
    size_t length = 1;
    for (uint32_t path = blame->path; path != 0; path = uh_path_at(profiler, path)->parent)
        length++;
    const char **names = uh_report_alloc(report, (length + 1) * sizeof *names);
    for (uint32_t path = blame->path; length > 0; path = uh_path_at(profiler, path)->parent)
        names[--length] = uh_site_at(profiler->trace, uh_path_at(profiler, path)->site)->name;

    const uh_source_site *site =
        uh_site_at(profiler->trace, uh_path_at(profiler, blame->path)->site);
    return (cause){names,        blame->kind,          blame->excess_ns,
                   blame->calls, blame->typical_calls, uh_place_of(report, site)};
}

static void explain_some(void *context, uh_scanner *scanner, size_t task)
{
    inquiry *q = context;
    uh_report *report = q->question->report;
    uh_profiler profiler = uh_profiler_new(q->question->trace, &q->timers, scanner);
    g_autoptr(GHashTable) made =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

    size_t end = MIN((task + 1) * SPIKES_PER_TASK, q->spikes->len);
    for (size_t i = task * SPIKES_PER_TASK; i < end; i++) {
        spike *s = &g_array_index(q->spikes, spike, i);
        g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
        const GArray *profile =
            profile_around(q, &profiler, made, (size_t)s->frame.number, neighbours);
        g_autoptr(GArray) blames =
            uh_find_causes(&profiler, profile, (GArray **)neighbours->pdata, neighbours->len);

        pthread_mutex_lock(&q->report_lock);
        cause *causes = uh_report_alloc(report, blames->len * sizeof *causes);
        for (guint j = 0; j < blames->len; j++)
            causes[j] = describe(&profiler, &g_array_index(blames, uh_blame, j), report);
        s->causes = uh_rows_over(causes, blames->len, sizeof *causes);
        s->wall_time = uh_wall_time_text(report, profiler.trace, s->frame.start_ns);
        pthread_mutex_unlock(&q->report_lock);
    }
    uh_profiler_free(&profiler);
}

/* Groups the spikes, which come worst first, by the path and kind of their main cause. */
static GArray *make_clusters(const GArray *all)
{
    GArray *clusters = g_array_new(FALSE, FALSE, sizeof(cluster));
    g_autoptr(GHashTable) numbers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < all->len; i++) {
        const spike *s = &g_array_index(all, spike, i);
        const cause *chief = s->causes.first;
        if (s->causes.count == 0)
            continue;
        /* Equal names are the same pointer, so the pointers make a key. */
        GByteArray *bytes = g_byte_array_new();
        g_byte_array_append(bytes, (const guint8 *)&chief->kind, sizeof chief->kind);
        g_byte_array_append(bytes, (const guint8 *)chief->path,
                            g_strv_length((char **)chief->path) * (guint)sizeof *chief->path);
        GBytes *key = g_byte_array_free_to_bytes(bytes);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        if (number == 0) {
            g_array_append_vals(clusters,
                                &(cluster){chief->path, chief->kind, 0, 0, s->frame.number}, 1);
            number = clusters->len;
        }
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
        g_array_index(clusters, cluster, number - 1).spikes++;
        g_array_index(clusters, cluster, number - 1).lost_ns += s->excess_ns;
    }
    uh_sort_descending(clusters, offsetof(cluster, lost_ns));
    return clusters;
}

static const char *headline(const uh_series *series, const GArray *all, uh_report *report)
{
    int64_t lost_ns = 0;
    for (guint i = 0; i < all->len; i++)
        lost_ns += g_array_index(all, spike, i).excess_ns;
    const char *among = uh_report_text(
        report, "in %s frame%s of '%s' on %s", uh_show_count((int64_t)series->shown).text,
        uh_plural((int64_t)series->shown), series->name.name, series->name.track);
    if (all->len == 0)
        return uh_report_text(report, "No spikes %s", among);
    return uh_report_text(report, "%s spike%s %s, %s lost", uh_show_count(all->len).text,
                          uh_plural(all->len), among, uh_show_duration(lost_ns).text);
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_series series;
    if (!uh_find_series(question, &series, error))
        return NULL;
    g_autofree bool *is_ordinary = g_new(bool, series.count);
    inquiry q = {
        .question = question,
        .timers = uh_timers_new(question->trace, false),
        .series = &series,
        .is_ordinary = is_ordinary,
        .spikes = g_array_new(FALSE, FALSE, sizeof(spike)),
        .report_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    find_spikes(&q);
    uh_parallel(question->trace, (q.spikes->len + SPIKES_PER_TASK - 1) / SPIKES_PER_TASK,
                uh_worker_count(), explain_some, &q);
    pthread_mutex_destroy(&q.report_lock);
    uh_timers_free(&q.timers);
    uh_sort_descending(q.spikes, offsetof(spike, excess_ns));

    uh_report *report = question->report;
    spikes *result = uh_report_alloc(report, sizeof *result);
    report->headline = headline(&series, q.spikes, report);
    result->series = series.name;
    result->others = series.others;
    result->clusters = uh_report_rows(report, make_clusters(q.spikes));
    result->spikes = uh_report_rows(report, q.spikes);
    return result;
}

const uh_query uh_query_spikes = {
    .name = "spikes",
    .summary = "Find the frames that stand out, and say why each was slow",
    .parameters = uh_series_parameters,
    .fields = fields,
    .main_rows = "spikes",
    .zones_only = true,
    .answer = answer,
};
