/* The `find` query: zones by name, duration or metadata. */
#include "query/search/find.h"

#include "query/units.h"

static const uh_field summary_fields[] = {
    UH_FIELD(uh_found, durations.count, "count", nullptr, COUNT),
    UH_DISTRIBUTION_FIELDS(uh_found),
    {0},
};

static const uh_field bucket_fields[] = {UH_BUCKET_FIELDS("count"), {0}};

static const uh_field fields[] = {
    UH_FIELD(uh_found, zones, "zones", nullptr, COUNT),
    UH_FIELD(uh_found, left_out, "left_out", nullptr, COUNT),
    {"summary", "", UH_FIELD_GROUP, false, 0, summary_fields},
    UH_NESTED(uh_found, durations.histogram, "histogram", "", ALL_ROWS, bucket_fields),
    UH_NESTED(uh_found, instances, "instances", "", ROWS, uh_instance_fields),
    UH_NESTED(uh_found, shown_frames, nullptr, "", ROWS, uh_history_fields),
    UH_NESTED(uh_found, frames, "frames", nullptr, ROWS, uh_history_fields),
    UH_NESTED(uh_found, values, "values", "", ROWS, uh_value_fields),
    {0},
};

static const char *headline_of(uh_report *report, const uh_request *request, const uh_found *found,
                               const char *key)
{
    g_autoptr(GString) line = g_string_new(uh_show_count(found->zones).text);
    g_string_append_printf(line, " zone%s", uh_plural(found->zones));
    if (request->timer)
        g_string_append_printf(line, " of '%s'", request->timer);
    if (request->match)
        g_string_append_printf(line, " matching '%s'", request->match);
    if (request->longer_ns >= 0)
        g_string_append_printf(line, " over %s", uh_show_duration(request->longer_ns).text);
    if (request->shorter_ns >= 0)
        g_string_append_printf(line, " under %s", uh_show_duration(request->shorter_ns).text);
    for (const char *const *text = request->where; text && *text; text++)
        g_string_append_printf(line, " %s %s", text == request->where ? "where" : "and", *text);

    int64_t groups = key ? (int64_t)found->values.count : found->durations.count;
    if (key)
        g_string_append_printf(line, ", with %s value%s of '%s'", uh_show_count(groups).text,
                               uh_plural(groups), key);
    else if (request->by)
        g_string_append_printf(line, " in %s frame%s", uh_show_count(groups).text,
                               uh_plural(groups));
    if (found->left_out > 0)
        g_string_append_printf(line, ", and %s %s", uh_show_count(found->left_out).text,
                               key ? "without it" : "in none");
    if (request->by && !key)
        g_string_append_printf(line, ": %s in a frame",
                               request->exclusive ? "exclusive time" : "time");
    else if (request->exclusive)
        g_string_append(line, ": exclusive time");
    return uh_report_text(report, "%s", line->str);
}

/* The metadata key that --by names, or NULL. */
static const char *key_in(const char *by)
{
    static const char prefix[] = "key:";
    if (!by || strcmp(by, "frame") == 0)
        return nullptr;
    return g_str_has_prefix(by, prefix) ? by + strlen(prefix) : by;
}

static bool check_sort(const char *sort, const char *key, GError **error)
{
    if (!sort || strcmp(sort, "duration") == 0 || (strcmp(sort, "time") == 0 && !key))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--sort needs %s, not '%s'",
                key ? "duration when --by names a key" : "duration or time", sort);
    return false;
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    const char *key = key_in(request->by);
    uh_search *search =
        check_sort(request->sort, key, error) ? uh_search_new(question, error) : nullptr;
    if (!search)
        return nullptr;

    uh_found *found = uh_report_alloc(question->report, sizeof *found);
    bool by_time = g_strcmp0(request->sort, "time") == 0;
    bool answered;
    if (key)
        answered = uh_find_by_value(question, search, key, found, error);
    else if (request->by)
        answered = uh_find_by_frame(question, search, by_time, found, error);
    else
        answered = uh_find_instances(question, search, by_time, found, error);
    if (!answered || (found->zones == 0 && !uh_search_check_keys(search, key, error)))
        return nullptr;
    if (request->by)
        question->report->main_rows = key ? "values" : "frames";
    question->report->headline = headline_of(question->report, request, found, key);
    return found;
}

static const uh_parameter match = {"match", "REGEX", "Take the zones whose name has a match",
                                   UH_PARAMETER_TEXT, offsetof(uh_request, match)};
static const uh_parameter longer = {"longer", "TIME", "Take the zones that last longer than this",
                                    UH_PARAMETER_TIME, offsetof(uh_request, longer_ns)};
static const uh_parameter shorter = {"shorter", "TIME", "Take the zones that are shorter than this",
                                     UH_PARAMETER_TIME, offsetof(uh_request, shorter_ns)};
static const uh_parameter where = {
    "where", "CONDITION",
    "Test metadata, as in level=3, 'bytes>1e6' or 'path~png'; may be repeated", UH_PARAMETER_TEXTS,
    offsetof(uh_request, where)};
static const uh_parameter exclusive = {"exclusive", nullptr,
                                       "Filter, sort and add up exclusive time", UH_PARAMETER_FLAG,
                                       offsetof(uh_request, exclusive)};
static const uh_parameter by = {"by", "frame|KEY",
                                "Add up by frame, or by the values of a metadata key",
                                UH_PARAMETER_TEXT, offsetof(uh_request, by)};
static const uh_parameter sort = {"sort", "duration|time",
                                  "List the longest first, or the earliest", UH_PARAMETER_TEXT,
                                  offsetof(uh_request, sort)};

const uh_query uh_query_find = {
    .name = "find",
    .summary = "Find zones by name, duration or metadata, with their percentiles",
    .parameters =
        (const uh_parameter *const[]){&uh_parameter_timer, &match, &longer, &shorter, &where,
                                      &exclusive, &by, &sort, &uh_parameter_from, &uh_parameter_to,
                                      &uh_parameter_thread, &uh_parameter_track, &uh_parameter_gpu,
                                      &uh_parameter_async, &uh_parameter_frame,
                                      &uh_parameter_frame_depth, &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "instances",
    .answer = answer,
};
