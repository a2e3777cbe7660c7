#include "query/top.h"

#include "query/frames/series.h"
#include "query/stats/stats_scan.h"
#include "query/units.h"

#include <math.h>

enum {
    MOST_THREADS = 64 /* names of threads, each of which takes a scan */
};

static const uh_field frame_fields[] = {
    UH_FIELD(uh_top_frames, name, "name", nullptr, TEXT),
    UH_FIELD(uh_top_frames, thread, "thread", nullptr, TEXT),
    UH_FIELD(uh_top_frames, count, "count", nullptr, COUNT),
    UH_FIELD(uh_top_frames, mean_ns, "mean_ns", "mean", DURATION),
    UH_FIELD(uh_top_frames, max_ns, "max_ns", "max", DURATION),
    UH_FIELD(uh_top_frames, budget_ns, "budget_ns", "budget", DURATION),
    UH_FIELD(uh_top_frames, over_budget, "over_budget", "over budget", COUNT),
    {0},
};

static const uh_field timer_fields[] = {
    UH_FIELD(uh_top_timer, thread, "thread", "thread", TEXT),
    UH_FIELD(uh_top_timer, name, "name", nullptr, TEXT),
    UH_FIELD(uh_top_timer, count, "count", nullptr, COUNT),
    UH_FIELD(uh_top_timer, each.calls, "calls", "calls", REAL),
    UH_FIELD(uh_top_timer, each.incl_ns, "incl_ns", "time", DURATION),
    UH_FIELD(uh_top_timer, each.excl_ns, "excl_ns", "self", DURATION),
    UH_FIELD(uh_top_timer, mean_ns, "mean_ns", "mean", DURATION),
    UH_FIELD(uh_top_timer, max_ns, "max_ns", "max", DURATION),
    UH_FIELD(uh_top_timer, name, nullptr, "timer", TEXT), /* last in text, where it can be long */
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(uh_top, program, "program", nullptr, TEXT),
    UH_FIELD(uh_top, window.from_ns, "from_ns", nullptr, TIME),
    UH_FIELD(uh_top, window.to_ns, "to_ns", nullptr, TIME),
    UH_FIELD(uh_top, per, "per", nullptr, TEXT),
    UH_NESTED(uh_top, frames, "frames", "", GROUP, frame_fields),
    UH_NESTED(uh_top, timers, "timers", "", ROWS, timer_fields),
    {0},
};

/* ---- Frames ---- */

static bool ends_in(uh_frame frame, uh_window window)
{
    return !frame.open && frame.start_ns + frame.duration_ns <= window.to_ns;
}

/* Returns the time from the first one's end to the last one's. */
static uh_window sum_frames(uh_frame_reader *reader, size_t first, size_t count,
                            uh_top_frames *frames)
{
    uh_stretch all = uh_frames_between(reader, first, first + count);
    frames->bar_count = MIN(count, UH_TOP_BARS);
    for (size_t bar = 0; bar < frames->bar_count; bar++)
        frames->bars_ns[bar] = uh_frames_between(reader, first + bar * count / frames->bar_count,
                                                 first + (bar + 1) * count / frames->bar_count)
                                   .longest.duration_ns;
    frames->count = (int64_t)count;
    frames->mean_ns = all.total_ns / frames->count;
    frames->max_ns = all.longest.duration_ns;
    frames->budget_ns = uh_frame_at(reader, first + count - 1).budget_ns;
    frames->over_budget = frames->budget_ns == UH_ABSENT ? UH_ABSENT : all.over_budget;
    uh_frame oldest = uh_frame_at(reader, first);
    return (uh_window){oldest.start_ns + oldest.duration_ns, all.to_ns};
}

/* Returns how many frames' worth of time the timers' window is, which is 0 without frames. */
static int64_t find_frames(const uh_question *question, uh_top *top)
{
    uh_series series;
    if (!uh_find_series(question, &series, nullptr))
        return 0;
    uh_frame_reader reader = {.series = &series};
    size_t count = series.shown;
    while (count > 0 && !ends_in(uh_frame_at(&reader, series.first_shown + count - 1), top->window))
        count--;
    if (count > 0) {
        top->frames = (uh_top_frames){.name = series.name.name, .thread = series.name.track};
        uh_window ends = sum_frames(&reader, series.first_shown, count, &top->frames);
        /* Whole periods, so that what happens once in each frame counts as exactly that. */
        if (ends.from_ns < ends.to_ns && count > 1) {
            top->window = ends;
            count--;
        }
    }
    uh_frame_reader_free(&reader);
    return (int64_t)count;
}

/* ---- Threads ---- */

typedef struct thread {
    const char *name;
    int64_t zones; /* roughly; the frames' thread has the most that there can be */
} thread;

static const char *name_of(const uh_trace *trace, uint32_t track)
{
    return uh_track_at(trace, uh_track_at(trace, track)->owner)->name;
}

static int busiest_first(gconstpointer left, gconstpointer right)
{
    return uh_order(((const thread *)right)->zones, ((const thread *)left)->zones);
}

/* They keep their places from one answer to the next, as they would not by their figures. */
static int leader_then_by_name(gconstpointer left, gconstpointer right)
{
    const thread *a = left;
    const thread *b = right;
    return a->zones == INT64_MAX || b->zones == INT64_MAX ? busiest_first(a, b)
                                                          : strcmp(a->name, b->name);
}

static GArray *list_threads(const uh_question *question, const char *leader)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(thread));
    g_autoptr(GHashTable) places = g_hash_table_new(nullptr, nullptr);
    uh_selection selection =
        uh_select(question->trace, question->request->window, question->tracks);
    for (guint i = 0; i < selection.blocks->len; i++) {
        const uh_block *block = g_ptr_array_index(selection.blocks, i);
        const char *name = name_of(question->trace, block->track);
        if (!g_hash_table_contains(places, name)) {
            g_hash_table_insert(places, (gpointer)name, GUINT_TO_POINTER(threads->len));
            g_array_append_vals(threads, &(thread){.name = name}, 1);
        }
        thread *t =
            &g_array_index(threads, thread, GPOINTER_TO_UINT(g_hash_table_lookup(places, name)));
        t->zones = name == leader ? INT64_MAX : t->zones + block->zones;
    }
    uh_selection_free(&selection);

    if (threads->len > MOST_THREADS) {
        uh_report_warn(question->report, "only the %d busiest of %s threads are shown",
                       MOST_THREADS, uh_show_count(threads->len).text);
        g_array_sort(threads, busiest_first);
        g_array_set_size(threads, MOST_THREADS);
    }
    g_array_sort(threads, leader_then_by_name);
    return threads;
}

/* ---- Timers ---- */

const char *const uh_top_orders[] = {"time", "self", "mean", "max", "name", "calls", nullptr};

int uh_top_order(const uh_request *request, GError **error)
{
    for (int order = 0; uh_top_orders[order]; order++) {
        if (!request->sort || strcmp(request->sort, uh_top_orders[order]) == 0)
            return order;
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--sort needs calls, time, self, mean, max or name, not '%s'", request->sort);
    return -1;
}

static int64_t sorted_figure(const uh_top_timer *t, int order)
{
    return (const int64_t[]){
        t->each.incl_ns, t->each.excl_ns, t->mean_ns, t->max_ns, 0, t->count}[order];
}

static int compare_timers(gconstpointer left, gconstpointer right, gpointer context)
{
    const uh_top_timer *a = left;
    const uh_top_timer *b = right;
    int order = GPOINTER_TO_INT(context);
    int result = uh_order(sorted_figure(b, order), sorted_figure(a, order));
    return result ? result : strcmp(a->name, b->name);
}

static int64_t share_of(int64_t total_ns, double parts)
{
    return llround(fmin((double)total_ns / parts, (double)UH_MAX_TIME));
}

/* The caller frees them. */
static GArray *measure_thread(uh_question question, const uh_timers *timers, const char *name,
                              double parts)
{
    g_autofree bool *tracks = g_new0(bool, question.trace->tracks->len);
    for (guint id = 1; id < question.trace->tracks->len; id++)
        tracks[id] = question.tracks[id] && name_of(question.trace, id) == name;
    question.tracks = tracks;
    g_autofree uh_timer_figures *figures = uh_measure_timers(&question, timers, nullptr);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uh_top_timer));
    for (uint32_t timer = 0; timer < timers->count; timer++) {
        const uh_timer_figures *f = &figures[timer];
        if (f->count == 0 || uh_is_interlude(timers->sites[timer]->kind))
            continue;
        uh_top_share each = {(double)f->count / parts, share_of(f->inclusive.total_ns, parts),
                             share_of(f->exclusive.total_ns, parts)};
        uh_top_timer row = {name, timers->sites[timer]->name, f->count,
                            each, f->inclusive.mean_ns,       f->inclusive.max_ns};
        g_array_append_val(rows, row);
    }
    return rows;
}

static uh_rows list_timers(uh_question question, const uh_top *top, double parts, int order)
{
    uh_request request = *question.request;
    request.window = top->window;
    question.request = &request;
    g_autoptr(GArray) threads = list_threads(&question, top->frames.thread);
    uh_timers timers = uh_timers_new(question.trace, false);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(uh_top_timer));
    for (guint i = 0; i < threads->len; i++) {
        g_autoptr(GArray) rows =
            measure_thread(question, &timers, g_array_index(threads, thread, i).name, parts);
        g_array_sort_with_data(rows, compare_timers, GINT_TO_POINTER(order));
        g_array_append_vals(all, rows->data, rows->len);
    }
    uh_timers_free(&timers);
    return uh_report_rows(question.report, all);
}

static const char *headline(uh_report *report, const uh_top *top, int64_t length_ns)
{
    const uh_top_frames *frames = &top->frames;
    uh_figure length = uh_show_duration(length_ns);
    if (!frames->name)
        return uh_report_text(report, "no %s in the last %s",
                              top->timers.count ? "frames" : "zones", length.text);
    return uh_report_text(report, "%s frame%s of '%s' on %s in the last %s",
                          uh_show_count(frames->count).text, uh_plural(frames->count), frames->name,
                          frames->thread, length.text);
}

static const void *answer(const uh_question *question, GError **error)
{
    int order = uh_top_order(question->request, error);
    if (order < 0)
        return nullptr;
    const uh_trace *trace = question->trace;
    uh_top *top = uh_report_alloc(question->report, sizeof *top);
    top->program = trace->processes->len > 1 ? uh_process_at(trace, 1)->name : nullptr;
    top->window = uh_request_extent(question->request, trace);
    int64_t length_ns = top->window.to_ns - top->window.from_ns;

    int64_t frames = find_frames(question, top);
    top->per = frames ? "frame" : "second";
    top->timers =
        list_timers(*question, top, frames ? (double)frames : (double)length_ns / 1e9, order);
    question->report->headline =
        uh_report_text(question->report, "%s; calls, time and self are for each %s",
                       headline(question->report, top, length_ns), top->per);
    return top;
}

static const uh_parameter sort = {"sort", "COLUMN", "Sort by calls, time, self, mean, max or name",
                                  UH_PARAMETER_TEXT, offsetof(uh_request, sort)};

const uh_query uh_query_top = {
    .name = "top",
    .parameters = (const uh_parameter *const[]){&sort, &uh_parameter_frame, &uh_parameter_budget,
                                                &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "timers",
    .zones_only = true,
    .answer = answer,
};
