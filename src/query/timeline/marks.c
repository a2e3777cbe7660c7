/* The `marks` query: counters and messages, as many as a width in pixels can show. */
#include "query/search/counter_figures.h"
#include "query/search/mark_reader.h"
#include "query/units.h"

#include <stdlib.h>

typedef struct point {
    int64_t start_ns;
    int64_t end_ns;
    uh_counter_figures figures;
} point;

typedef struct counter {
    const char *name;
    uh_value before;
    uh_rows points;
} counter;

typedef struct message {
    int64_t time_ns;
    int64_t track_number;
    const char *kind;
    const char *text;
    int64_t count;
} message;

typedef struct marks {
    uh_window window;
    int64_t cell_ns;
    uh_rows counters;
    uh_rows messages;
} marks;

static const uh_field point_fields[] = {
    UH_FIELD(point, start_ns, "start_ns", nullptr, TIME),
    UH_FIELD(point, end_ns, "end_ns", nullptr, TIME),
    UH_FIELD(point, figures.min, "min", nullptr, VALUE),
    UH_FIELD(point, figures.max, "max", nullptr, VALUE),
    UH_FIELD(point, figures.last, "last", nullptr, VALUE),
    UH_FIELD(point, figures.samples, "count", nullptr, COUNT),
    {0},
};

static const uh_field counter_fields[] = {
    UH_FIELD(counter, name, "name", "counter", TEXT),
    UH_FIELD(counter, before, "before", "before", VALUE),
    UH_NESTED(counter, points, "points", nullptr, ALL_ROWS, point_fields),
    {0},
};

static const uh_field message_fields[] = {
    UH_FIELD(message, time_ns, "time_ns", "time", TIME),
    UH_FIELD(message, track_number, "track_number", "track", NUMBER),
    UH_FIELD(message, kind, "kind", "kind", TEXT),
    UH_FIELD(message, count, "count", "count", COUNT),
    UH_FIELD(message, text, "text", "message", TEXT),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(marks, window.from_ns, "from_ns", "from", TIME),
    UH_FIELD(marks, window.to_ns, "to_ns", "to", TIME),
    UH_FIELD(marks, cell_ns, "cell_ns", "cell", DURATION),
    UH_NESTED(marks, counters, "counters", "", ROWS, counter_fields),
    UH_NESTED(marks, messages, "messages", "", ROWS, message_fields),
    {0},
};

/* Each counter's in order of time, and then all messages in order of time. */
static int in_order_shown(const void *left, const void *right)
{
    const uh_mark *a = left;
    const uh_mark *b = right;
    if (a->is_message != b->is_message)
        return uh_order(a->is_message, b->is_message);
    if (a->key == b->key || (a->is_message && a->end_ns != b->end_ns))
        return uh_order(a->end_ns, b->end_ns);
    return uh_order(a->key, b->key);
}

/* Counters that have no sample before the window's end are left out. */
static GArray *list_counters(const uh_question *question, const uh_counter_set *set,
                             const uh_marks *sorted)
{
    g_autofree uh_mark *earlier =
        uh_counter_totals(question, set, (uh_window){0, question->request->window.from_ns});
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(counter));
    size_t next = 0;
    for (guint i = 0; i < set->names->len; i++) {
        GArray *points = g_array_new(FALSE, FALSE, sizeof(point));
        for (; next < sorted->count; next++) {
            const uh_mark *mark = &sorted->of[next];
            if (mark->is_message || mark->key != i + 1)
                break;
            point p = {mark->start_ns, mark->end_ns, uh_counter_figures_of(mark)};
            g_array_append_val(points, p);
        }
        counter row = {g_ptr_array_index(set->names, i), uh_counter_figures_of(&earlier[i]).last,
                       uh_report_rows(question->report, points)};
        if (row.points.count > 0 || earlier[i].count > 0)
            g_array_append_val(counters, row);
    }
    return counters;
}

static GArray *list_messages(uh_report *report, const uh_marks *sorted)
{
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(message));
    for (size_t i = 0; i < sorted->count; i++) {
        const uh_mark *mark = &sorted->of[i];
        if (!mark->is_message)
            continue;
        message row = {mark->end_ns, mark->key, mark->is_bookmark ? "bookmark" : "message",
                       uh_report_bytes(report, mark->text), (int64_t)mark->count};
        g_array_append_val(messages, row);
    }
    return messages;
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_report *report = question->report;
    int64_t width = uh_request_width(question->request, error);
    uh_counter_set set;
    if (!width || !uh_choose_counters(question, &set, error))
        return nullptr;

    marks *result = uh_report_alloc(report, sizeof *result);
    result->window = uh_request_extent(question->request, question->trace);
    int64_t last_ns = result->window.to_ns - result->window.from_ns - 1;
    unsigned scale = 0;
    while (last_ns >> scale >= width)
        scale++;

    uh_marks found = uh_read_marks(question, &set, result->window, scale);
    if (found.count > 0)
        qsort(found.of, found.count, sizeof *found.of, in_order_shown);
    result->cell_ns = (int64_t)1 << found.scale;
    result->counters = uh_report_rows(report, list_counters(question, &set, &found));
    result->messages = uh_report_rows(report, list_messages(report, &found));
    if (found.scale > scale)
        uh_report_warn(report,
                       "cells are widened to %s, to keep to %s marks; ask for less with --track "
                       "or --counter",
                       uh_show_duration(result->cell_ns).text, uh_show_count(UH_MOST_MARKS).text);
    uh_marks_clear(&found);
    return result;
}

static const uh_parameter only_counter = {"counter", "NAME", "Take no other counter",
                                          UH_PARAMETER_TEXT, offsetof(uh_request, counter)};

const uh_query uh_query_marks = {
    .name = "marks",
    .summary = "Give counters and messages over time, in as much detail as a width allows",
    .parameters =
        (const uh_parameter *const[]){&uh_parameter_from, &uh_parameter_to, &uh_parameter_thread,
                                      &uh_parameter_track, &uh_parameter_gpu, &uh_parameter_async,
                                      &uh_parameter_width, &only_counter, nullptr},
    .fields = fields,
    .main_rows = "counters",
    .unlisted = true,
    .answer = answer,
};
