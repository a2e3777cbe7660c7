#include "import/chrome/marks.h"

#include "format/kind_names.h"

uh_marks uh_marks_new(uh_writer *writer)
{
    return (uh_marks){.extent = UH_NO_EXTENT,
                      .writer = writer,
                      .host = g_string_new(nullptr),
                      .gaps = g_array_new(false, false, sizeof(struct uh_gap_record))};
}

void uh_marks_free(uh_marks *marks)
{
    g_string_free(marks->host, true);
    g_array_unref(marks->gaps);
}

static uh_span marked(const uh_chrome_event *event, const char *key)
{
    return uh_json_member_named(event->of[UH_MEMBER_MARK], key);
}

int64_t uh_marked_number(const uh_chrome_event *event, const char *key)
{
    /* Something that is no digit follows each token. */
    uh_span token = marked(event, key);
    int64_t number = token.size ? g_ascii_strtoll((const char *)token.data, nullptr, 10) : 0;
    return number > -UH_MAX_TIME && number < UH_MAX_TIME ? number : 0;
}

/* The caller frees it. */
static GString *marked_text(const uh_chrome_event *event, const char *key)
{
    GString *text = g_string_new(nullptr);
    uh_chrome_spell_name(marked(event, key), text);
    return text;
}

static uh_extent marked_extent(const uh_chrome_event *event)
{
    int64_t from_ns = uh_marked_number(event, "from_ns");
    int64_t to_ns = uh_max(uh_marked_number(event, "to_ns"), from_ns);
    return uh_extent_of(from_ns, to_ns);
}

static void learn_trace(uh_marks *marks, const uh_chrome_event *event)
{
    uh_extent_include(&marks->extent, marked_extent(event));
    marks->wall_ns = uh_marked_number(event, "wall_ns");
    marks->monotonic_ns = uh_marked_number(event, "monotonic_ns");
    uh_chrome_spell_name(marked(event, "host"), g_string_truncate(marks->host, 0));
}

static void learn_label(const uh_marks *marks, const uh_chrome_event *event)
{
    g_autoptr(GString) key = marked_text(event, "key");
    g_autoptr(GString) value = marked_text(event, "value");
    struct uh_label_record label = {uh_string_span(key), uh_string_span(value)};
    uh_writer_define(marks->writer, &(uh_record){UH_RECORD_LABEL, .label = label});
}

static bool learn_gap(uh_marks *marks, uh_names *names, const uh_chrome_event *event,
                      GError **error)
{
    uh_extent extent = marked_extent(event);
    struct uh_gap_record gap = {0, uh_marked_number(event, "reason"), extent.first_ns,
                                extent.last_ns, uh_marked_number(event, "events")};
    if (event->of[UH_MEMBER_TID].size && !(gap.track = uh_names_track(names, event, error)))
        return false;
    uh_extent_include(&marks->extent, extent);
    g_array_append_val(marks->gaps, gap);
    return true;
}

static bool learn_site(uh_names *names, const uh_chrome_event *event, GError **error)
{
    uh_chrome_event use = {};
    use.of[UH_MEMBER_NAME] = marked(event, "name");
    use.of[UH_MEMBER_CAT] = marked(event, "cat");
    g_autoptr(GString) word = marked_text(event, "kind");
    uh_site_kind kind = (uh_site_kind)uh_kind_named(uh_site_kind_names, uh_string_span(word));
    g_autoptr(GString) name = marked_text(event, "name");
    g_autoptr(GString) file = marked_text(event, "file");
    uint32_t site = kind == UH_SITE_COUNTER ? uh_names_counter_site(names, &use, name, error)
                    : kind == UH_SITE_FLOW  ? uh_names_flow_site(names, &use, error)
                                            : uh_names_zone_site(names, &use, error);
    if (site && kind != UH_SITE_END)
        uh_catalog_redefine_site(names->catalog, site, kind, uh_string_span(file),
                                 uh_marked_number(event, "line"));
    return site != 0;
}

static bool learn_process(uh_names *names, const uh_chrome_event *event, GError **error)
{
    return uh_names_describe(names, event, UH_PROCESS_OS_ID, marked(event, "id"), error) &&
           uh_names_describe(names, event, UH_PROCESS_BUILD_ID, marked(event, "build_id"), error) &&
           uh_names_describe(names, event, UH_PROCESS_CLOCK, marked(event, "clock"), error);
}

/* This counts as a use, so that tracks keep their order, and those without events are kept. */
static bool learn_thread(uh_names *names, const uh_chrome_event *event, GError **error)
{
    return uh_names_track(names, event, error) &&
           uh_names_describe(names, event, UH_THREAD_OS_ID, marked(event, "id"), error) &&
           uh_names_describe(names, event, UH_THREAD_KIND, marked(event, "kind"), error) &&
           uh_names_describe(names, event, UH_THREAD_LANE_OF, marked(event, "lane_of"), error);
}

bool uh_marks_learn(uh_marks *marks, uh_names *names, const uh_chrome_event *event, GError **error)
{
    uh_span name = event->of[UH_MEMBER_NAME];
    if (event->of[UH_MEMBER_MARK].size == 0)
        return true;
    if (!names->catalog)
        return false;

    if (uh_json_equals(name, "unhitch_site"))
        return learn_site(names, event, error);
    if (uh_json_equals(name, "thread_name"))
        return learn_thread(names, event, error);
    if (uh_json_equals(name, "process_name"))
        return learn_process(names, event, error);
    if (uh_json_equals(name, "unhitch_gap"))
        return learn_gap(marks, names, event, error);
    if (uh_json_equals(name, "unhitch_trace")) {
        learn_trace(marks, event);
    } else if (uh_json_equals(name, "unhitch_label")) {
        learn_label(marks, event);
    } else if (uh_json_equals(name, "unhitch_finish")) {
        marks->cut |= !uh_marked_number(event, "complete");
        marks->signal = uh_marked_number(event, "signal");
    }
    return true;
}

void uh_marks_define_trace(const uh_marks *marks, int64_t first_ns)
{
    struct uh_trace_record trace = {
        .wall_ns = marks->wall_ns ? marks->wall_ns + first_ns : 0,
        .monotonic_ns = marks->monotonic_ns + first_ns,
        .host = uh_string_span(marks->host),
        .source = uh_text("chrome"),
    };
    uh_writer_define(marks->writer, &(uh_record){UH_RECORD_TRACE, .trace = trace});
    for (guint i = 0; i < marks->gaps->len; i++) {
        struct uh_gap_record gap = g_array_index(marks->gaps, struct uh_gap_record, i);
        gap.begin_ns -= first_ns;
        gap.end_ns -= first_ns;
        uh_writer_define(marks->writer, &(uh_record){UH_RECORD_GAP, .gap = gap});
    }
}
