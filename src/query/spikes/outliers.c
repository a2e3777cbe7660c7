#include "query/spikes/outliers.h"

#include "query/frames/blind_spots.h"

enum {
    FRAMES_PER_TASK = 8192
};

typedef struct finding {
    GArray *outliers;
    int64_t over_budget;
} finding;

typedef struct search {
    const uh_series *series;
    const GArray *blind_spots;
    size_t first;
    size_t end;
    finding *findings; /* by task */
    uh_frame_reader readers[UH_MAX_WORKERS];
} search;

/* A run of frames, as the rule wants them. */
typedef struct run {
    uh_frame *frames;
    int64_t *durations_ns;
    int64_t *pauses_ns;
} run;

static run read_run(uh_frame_reader *reader, size_t first, size_t count)
{
    run r = {g_new(uh_frame, count), g_new(int64_t, count), g_new0(int64_t, count)};
    for (size_t i = 0; i < count; i++) {
        r.frames[i] = uh_frame_at(reader, first + i);
        r.durations_ns[i] = r.frames[i].duration_ns;
        if (i > 0 && !r.frames[i - 1].open)
            r.pauses_ns[i] =
                uh_max(r.frames[i].start_ns - r.frames[i - 1].start_ns - r.durations_ns[i - 1], 0);
    }
    return r;
}

static void judge_some(void *context, uh_scanner *scanner, size_t task)
{
    search *s = context;
    size_t first = s->first + task * FRAMES_PER_TASK;
    size_t end = MIN(first + FRAMES_PER_TASK, s->end);
    size_t count = MIN(s->series->count, UH_NEIGHBOURHOOD);

    /* One frame more is read, for the pause before the first. */
    size_t base = MAX(uh_first_around(s->series, first, count), 1) - 1;
    run r = read_run(&s->readers[scanner->worker], base,
                     uh_first_around(s->series, end - 1, count) + count - base);

    finding found = {g_array_new(FALSE, FALSE, sizeof(uh_outlier)), 0};
    for (size_t number = first; number < end; number++) {
        size_t from = uh_first_around(s->series, number, count) - base;
        size_t at = number - base;
        uh_neighbourhood around = {r.durations_ns + from, r.pauses_ns + from, count, at - from};
        const uh_frame *frame = &r.frames[at];
        int64_t budget_ns = uh_max(frame->budget_ns, 0);
        uh_outlier outlier = {.number = (int64_t)number};
        bool is_spike = uh_is_spike(&around, budget_ns, &outlier.loss);
        /* Where events are missing, so may be frames, and the next one only seems late. */
        if (outlier.loss.late_ns > 0 &&
            uh_is_blind(s->blind_spots, frame->start_ns - r.pauses_ns[at], frame->start_ns)) {
            r.pauses_ns[at] = 0;
            is_spike = uh_is_spike(&around, budget_ns, &outlier.loss);
        }
        if (is_spike)
            g_array_append_val(found.outliers, outlier);
        else
            found.over_budget += uh_is_over_budget(frame);
    }
    s->findings[task] = found;
    g_free(r.frames);
    g_free(r.durations_ns);
    g_free(r.pauses_ns);
}

GArray *uh_find_outliers(uh_trace *trace, const uh_series *series, size_t first, size_t end,
                         int64_t *over_budget)
{
    size_t tasks = (end - first + FRAMES_PER_TASK - 1) / FRAMES_PER_TASK;
    g_autofree finding *findings = g_new(finding, tasks);
    g_autoptr(GArray) blind_spots = uh_blind_spots_of(trace, series);
    search s = {series, blind_spots, first, end, findings, {{0}}};
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++)
        s.readers[worker].series = series;
    uh_parallel(trace, tasks, uh_worker_count(), judge_some, &s);
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++)
        uh_frame_reader_free(&s.readers[worker]);

    GArray *all = g_array_new(FALSE, FALSE, sizeof(uh_outlier));
    *over_budget = 0;
    for (size_t task = 0; task < tasks; task++) {
        g_autoptr(GArray) outliers = findings[task].outliers;
        g_array_append_vals(all, outliers->data, outliers->len);
        *over_budget += findings[task].over_budget;
    }
    return all;
}
