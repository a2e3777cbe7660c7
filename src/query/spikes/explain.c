#include "query/spikes/explain.h"

#include "query/rank.h"
#include "query/spikes/fibers.h"
#include "query/spikes/oddities.h"
#include "query/spikes/waits.h"

/* Neighbouring spikes share the reading of their frames, and so go to one worker. */
enum {
    MOST_PER_TASK = 64,
    TASKS_PER_WORKER = 8,
};

static const uh_field cause_fields[] = {
    UH_FIELD(uh_cause, culprit.path, "path", nullptr, PATH),
    UH_FIELD(uh_cause, culprit.kind, "kind", nullptr, TEXT),
    UH_FIELD(uh_cause, excess_ns, "excess_ns", nullptr, DURATION),
    UH_FIELD(uh_cause, calls, "calls", nullptr, COUNT),
    UH_FIELD(uh_cause, typical_calls, "typical_calls", nullptr, COUNT),
    UH_FIELD(uh_cause, time_ns, "incl_ns", nullptr, DURATION),
    UH_FIELD(uh_cause, typical_ns, "typical_incl_ns", nullptr, DURATION),
    UH_FIELD(uh_cause, culprit.place.file, "file", nullptr, TEXT),
    UH_FIELD(uh_cause, culprit.place.line, "line", nullptr, NUMBER),
    UH_FIELD(uh_cause, track, "track", nullptr, TEXT),
    UH_FIELD(uh_cause, track_number, "track_number", nullptr, NUMBER),
    UH_FIELD(uh_cause, longest.from_ns, "from_ns", nullptr, TIME),
    UH_FIELD(uh_cause, longest.to_ns, "to_ns", nullptr, TIME),
    UH_FIELD(uh_cause, waiter, "waited_in", nullptr, PATH),
    {0},
};

const uh_field uh_spike_fields[] = {
    UH_FIELD(uh_spike, frame.number, "frame", nullptr, NUMBER),
    UH_FIELD(uh_spike, frame.start_ns, "start_ns", nullptr, TIME),
    UH_FIELD(uh_spike, wall_time, "wall_time", nullptr, TEXT),
    UH_FIELD(uh_spike, frame.duration_ns, "duration_ns", nullptr, DURATION),
    UH_FIELD(uh_spike, frame.open, "open", nullptr, FLAG),
    UH_FIELD(uh_spike, typical_ns, "typical_ns", nullptr, DURATION),
    UH_FIELD(uh_spike, late_ns, "late_ns", nullptr, DURATION),
    UH_FIELD(uh_spike, lost_ns, "lost_ns", nullptr, DURATION),
    UH_FIELD(uh_spike, unexplained_ns, "unexplained_ns", nullptr, DURATION),
    UH_FIELD(uh_spike, cluster, "cluster", nullptr, NUMBER),
    UH_FIELD(uh_spike, padding, "padding", nullptr, PATH),
    UH_FIELD(uh_spike, padding_change_ns, "padding_change_ns", nullptr, DURATION),
    UH_NESTED(uh_spike, causes, "causes", nullptr, ALL_ROWS, cause_fields),
    UH_NESTED(uh_spike, unusual, "unusual", nullptr, ALL_ROWS, uh_oddity_fields),
    UH_IF_ALLOCATED(uh_spike, surges, "allocated", nullptr, ALL_ROWS, uh_surge_fields),
    {0},
};

static const char *const kind_names[] = {
    [UH_CAUSE_SLOWER_CALLS] = "slower_calls", [UH_CAUSE_MORE_CALLS] = "more_calls",
    [UH_CAUSE_NEW_WORK] = "new_work",         [UH_CAUSE_LATE_START] = "late_start",
    [UH_CAUSE_PROFILER] = "profiler",         [UH_CAUSE_BLOCKED] = "blocked",
};

/* One worker's tools. */
typedef struct desk {
    uh_scene *scene;
    uh_report *memory;  /* for what it finds, since a report is for one thread only */
    GHashTable *listed; /* GBytes of the paths' names in there, which many spikes may share */
} desk;

typedef struct inquiry {
    const GArray *outliers;
    size_t per_task;
    GArray *spikes;
    desk desks[UH_MAX_WORKERS];
} inquiry;

/* ---- Finding the blame ---- */

/* Takes what turns out to be routine off the loss. */
static void blame_work(uh_scene *scene, uh_loss *loss, uh_padding padding, GArray *blames)
{
    uh_comparison frames = uh_scene_compare(scene, UH_ASPECT_FRAME);
    int64_t excess_ns = uh_max(loss->excess_ns - padding.change_ns, 0);
    int64_t routine_ns;
    g_autoptr(GArray) found = uh_find_causes(&frames, padding, excess_ns, &routine_ns);
    bool is_all_routine = routine_ns > excess_ns / 3 * 2 &&
                          uh_fit_blames(found, INT64_MAX) < scene->usual_duration.typical / 2;
    loss->excess_ns = is_all_routine ? 0 : uh_max(loss->excess_ns - routine_ns, 0);
    if (loss->excess_ns == 0)
        return;
    g_autoptr(GArray) switched = uh_follow_switches(scene, found, excess_ns / UH_WORTH_NAMING);
    g_array_append_vals(blames, switched->data, switched->len);
    for (guint i = 0; i < found->len; i++) {
        uh_blame *blame = &g_array_index(found, uh_blame, i);
        g_autoptr(GArray) awaited = uh_follow_wait(scene, blame);
        if (awaited) {
            blame->excess_ns -= uh_fit_blames(awaited, blame->excess_ns);
            g_array_append_vals(blames, awaited->data, awaited->len);
        }
        if (!awaited || blame->excess_ns > excess_ns / UH_WORTH_NAMING)
            g_array_append_val(blames, *blame);
    }
}

/* The zones between the frames get the blame for a late start, and failing those the frame does. */
static void blame_pause(uh_scene *scene, const uh_loss *loss, GArray *blames)
{
    uh_comparison pauses = uh_scene_compare(scene, UH_ASPECT_PAUSE);
    g_autoptr(GArray) found = uh_find_causes(&pauses, (uh_padding){}, loss->late_ns, nullptr);
    int64_t rest_ns = loss->late_ns - uh_fit_blames(found, loss->late_ns);

    uh_comparison frames = uh_scene_compare(scene, UH_ASPECT_FRAME);
    size_t roots;
    const uh_cost *root = uh_costs_under(frames.profiles[frames.at], 0, &roots);
    if (root && rest_ns > loss->late_ns / UH_WORTH_NAMING) {
        const uh_frame *frame = &scene->frames[scene->at];
        uh_blame blame = uh_blame_on(&frames, root->path);
        blame.is_the_pause = true;
        blame.excess_ns = rest_ns;
        blame.cost.longest = (uh_window){uh_span_of(frame - 1).to_ns, frame->start_ns};
        blame.cost.inclusive_ns = frame->start_ns - blame.cost.longest.from_ns;
        blame.typical_ns = blame.cost.inclusive_ns - loss->late_ns;
        g_array_append_val(found, blame);
    }
    for (guint i = 0; i < found->len; i++) {
        uh_blame *blame = &g_array_index(found, uh_blame, i);
        if (blame->charge.kind != UH_CAUSE_PROFILER)
            blame->charge.kind = blame->origin.kind = UH_CAUSE_LATE_START;
    }
    g_array_append_vals(blames, found->data, found->len);
}

/* ---- Putting it in the report's terms ---- */

static const char *const *names_of(desk *d, uint32_t path)
{
    if (path == 0)
        return nullptr;
    const uh_paths *paths = uh_lens_paths(d->scene->lens);
    size_t size = (uh_path_length(paths, path) + 1) * sizeof(char *);
    const char **names = g_malloc(size);
    uh_path_names(paths, path, names);
    g_autoptr(GBytes) key = g_bytes_new_take(names, size);
    GBytes *known = g_hash_table_lookup(d->listed, key);
    if (!known) {
        known = uh_report_keep(d->memory, g_bytes_ref(key), (GDestroyNotify)g_bytes_unref);
        g_hash_table_add(d->listed, known);
    }
    return g_bytes_get_data(known, nullptr);
}

static uh_culprit culprit_of(desk *d, uh_charge charge)
{
    return (uh_culprit){names_of(d, charge.path), kind_names[charge.kind],
                        uh_place_of(d->memory, uh_site_at(d->scene->stage->trace, charge.site))};
}

static uh_rows list_causes(desk *d, const GArray *blames)
{
    const uh_trace *trace = d->scene->stage->trace;
    uh_cause *causes = uh_report_alloc(d->memory, blames->len * sizeof *causes);
    for (guint i = 0; i < blames->len; i++) {
        const uh_blame *blame = &g_array_index(blames, uh_blame, i);
        uint32_t lane = blame->track ? blame->track : d->scene->frames[0].track;
        uint32_t track = uh_track_at(trace, lane)->owner;
        causes[i] = (uh_cause){
            .culprit = culprit_of(d, blame->charge),
            .origin = culprit_of(d, blame->origin),
            .track = uh_track_at(trace, track)->name,
            .track_number = track,
            .longest = blame->cost.longest,
            .waiter = names_of(d, blame->waiter),
            .was_run = blame->was_run,
            .excess_ns = blame->excess_ns,
            .is_the_pause = blame->is_the_pause,
            .calls = blame->cost.calls,
            .typical_calls = blame->typical_calls,
            .time_ns = blame->cost.inclusive_ns,
            .typical_ns = blame->typical_ns,
        };
    }
    return uh_rows_over(causes, blames->len, sizeof *causes);
}

static uh_rows list_oddities(const inquiry *q, desk *d, size_t outlier, const GArray *blames)
{
    const uh_scene *scene = d->scene;
    bool is_ordinary[UH_NEIGHBOURHOOD];
    for (size_t i = 0; i < scene->count; i++)
        is_ordinary[i] = true;
    size_t end = MIN(outlier + UH_NEIGHBOURHOOD, q->outliers->len);
    for (size_t i = outlier - MIN(outlier, UH_NEIGHBOURHOOD); i < end; i++) {
        int64_t place = g_array_index(q->outliers, uh_outlier, i).number - scene->frames[0].number;
        if (place >= 0 && place < (int64_t)scene->count)
            is_ordinary[place] = false;
    }

    const uh_path *paths = uh_lens_paths(scene->lens)->all;
    g_autoptr(GHashTable) blamed = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < blames->len; i++) {
        uint32_t cause = g_array_index(blames, uh_blame, i).charge.path;
        for (uint32_t path = cause; path != 0; path = paths[path].parent) {
            gpointer timer = GUINT_TO_POINTER(paths[path].timer);
            if (path == cause || !g_hash_table_contains(blamed, timer))
                g_hash_table_insert(
                    blamed, timer, GUINT_TO_POINTER(path == cause ? UH_A_CAUSE : UH_ABOVE_A_CAUSE));
        }
    }
    return uh_find_oddities(d->scene, is_ordinary, blamed, d->memory);
}

static uh_spike explain(const inquiry *q, desk *d, size_t outlier)
{
    uh_outlier found = g_array_index(q->outliers, uh_outlier, outlier);
    uh_scene *scene = d->scene;
    uh_scene_move(scene, (size_t)found.number);

    uh_padding padding = {};
    g_autoptr(GArray) blames = g_array_new(FALSE, FALSE, sizeof(uh_blame));
    if (found.loss.excess_ns > 0) {
        uh_comparison frames = uh_scene_compare(scene, UH_ASPECT_FRAME);
        padding = uh_find_padding(&frames, scene->durations_ns);
        blame_work(scene, &found.loss, padding, blames);
    }
    if (found.loss.late_ns > 0)
        blame_pause(scene, &found.loss, blames);
    uh_sort_descending(blames, offsetof(uh_blame, excess_ns));

    uh_frame frame = scene->frames[scene->at];
    int64_t lost_ns = found.loss.excess_ns + found.loss.late_ns;
    int64_t explained_ns = uh_fit_blames(blames, INT64_MAX);
    return (uh_spike){
        .frame = frame,
        .wall_time = uh_wall_time_text(d->memory, scene->stage->trace, frame.start_ns),
        .typical_ns = found.loss.excess_ns > 0 ? frame.duration_ns - found.loss.excess_ns
                                               : scene->usual_duration.typical,
        .late_ns = found.loss.late_ns,
        .lost_ns = lost_ns,
        .unexplained_ns = uh_max(lost_ns - padding.change_ns - explained_ns, 0),
        .cluster = UH_ABSENT,
        .padding = names_of(d, padding.path),
        .padding_change_ns = padding.path ? padding.change_ns : UH_ABSENT,
        .causes = list_causes(d, blames),
        .unusual = list_oddities(q, d, outlier, blames),
        .surges = uh_scene_surges(scene, d->memory),
    };
}

static void explain_some(void *context, uh_scanner *scanner, size_t task)
{
    inquiry *q = context;
    size_t end = MIN((task + 1) * q->per_task, q->spikes->len);
    for (size_t i = task * q->per_task; i < end; i++)
        g_array_index(q->spikes, uh_spike, i) = explain(q, &q->desks[scanner->worker], i);
}

GArray *uh_explain(const uh_stage *stage, const GArray *outliers, uh_report *report)
{
    size_t count = outliers->len;
    unsigned workers = uh_worker_count();
    inquiry q = {
        .outliers = outliers,

        .per_task = CLAMP(count / workers / TASKS_PER_WORKER, 1, MOST_PER_TASK),
        .spikes = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(uh_spike)), (guint)count),
    };
    for (desk *d = q.desks; d < q.desks + workers; d++)
        *d = (desk){uh_scene_new(stage),
                    uh_report_keep(report, uh_report_new(), (GDestroyNotify)uh_report_free),
                    g_hash_table_new(g_bytes_hash, g_bytes_equal)};
    uh_parallel(stage->trace, (count + q.per_task - 1) / q.per_task, workers, explain_some, &q);
    for (desk *d = q.desks; d < q.desks + workers; d++) {
        uh_scene_free(d->scene);
        g_hash_table_unref(d->listed);
    }
    return q.spikes;
}
