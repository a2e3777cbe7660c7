#include "query/request.h"

#include "query/nearest.h"
#include "query/units.h"

enum {
    DEFAULT_WIDTH = 1000,
    MAX_WIDTH = 16384,
};

const uh_parameter uh_parameter_from = {"from", "TIME", "Leave out what is before this, as in 1.5s",
                                        UH_PARAMETER_TIME, offsetof(uh_request, window.from_ns)};
const uh_parameter uh_parameter_to = {"to", "TIME", "Leave out what is from this time on",
                                      UH_PARAMETER_TIME, offsetof(uh_request, window.to_ns)};
const uh_parameter uh_parameter_thread = {"thread", "NAME",
                                          "Take only threads of this name or id; may be repeated",
                                          UH_PARAMETER_TEXTS, offsetof(uh_request, threads)};
const uh_parameter uh_parameter_track = {
    "track", "N", "Take only the track of this number in `unhitch info`; may be repeated",
    UH_PARAMETER_TEXTS, offsetof(uh_request, tracks)};
const uh_parameter uh_parameter_gpu = {"gpu", nullptr, "Take GPU queues too", UH_PARAMETER_FLAG,
                                       offsetof(uh_request, gpu)};
const uh_parameter uh_parameter_async = {"async", nullptr, "Take async spans too",
                                         UH_PARAMETER_FLAG, offsetof(uh_request, async)};
const uh_parameter uh_parameter_table = {"table", "KEY",
                                         "Have CSV hold the table that has this key in JSON",
                                         UH_PARAMETER_TEXT, offsetof(uh_request, table)};
const uh_parameter uh_parameter_frame = {"frame", "NAME", "Take the zones of this name as frames",
                                         UH_PARAMETER_TEXT, offsetof(uh_request, frame)};
const uh_parameter uh_parameter_frame_depth = {
    "frame-depth", "N", "Take the zones at this depth as frames; roots are at 0",
    UH_PARAMETER_COUNT, offsetof(uh_request, frame_depth)};
const uh_parameter uh_parameter_budget = {
    "budget", "MS", "Hold every frame to this budget; 0 for none", UH_PARAMETER_MILLISECONDS,
    offsetof(uh_request, budget_ns)};
const uh_parameter uh_parameter_top = {"top", "N", "Show only the top N rows", UH_PARAMETER_COUNT,
                                       offsetof(uh_request, top)};

const uh_parameter uh_parameter_timer = {"timer", "NAME", "Take the zones of this name",
                                         UH_PARAMETER_TEXT, offsetof(uh_request, timer)};
const uh_parameter uh_parameter_width = {"width", "N", "Draw for this many pixels; 1000 by default",
                                         UH_PARAMETER_COUNT, offsetof(uh_request, width)};

uh_request uh_request_default(void)
{
    return (uh_request){
        .window = UH_ALL_TIME,
        .frame_depth = -1,
        .budget_ns = -1,
        .top = -1,
        .longer_ns = -1,
        .shorter_ns = -1,
        .index = -1,
        .depth = -1,
        .first_depth = -1,
        .width = -1,
        .first = -1,
        .count = -1,
        .lane = -1,
        .at_ns = -1,
    };
}

static bool refuse(const uh_parameter *parameter, const char *value, const char *wanted,
                   GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s needs %s, not '%s'",
                parameter->name, wanted, value);
    return false;
}

bool uh_request_set(uh_request *request, const uh_parameter *parameter, const char *const *values,
                    GError **error)
{
    void *member = (char *)request + parameter->offset;
    const char *value = values[g_strv_length((char **)values) - 1];
    switch (parameter->type) {
    case UH_PARAMETER_FLAG:
        *(bool *)member = true;
        return true;
    case UH_PARAMETER_COUNT:
        return g_ascii_string_to_signed(value, 10, 0, INT64_MAX, member, nullptr) ||
               refuse(parameter, value, "a whole number, 0 or more", error);
    case UH_PARAMETER_INTEGER:
        return g_ascii_string_to_signed(value, 10, INT64_MIN, INT64_MAX, member, nullptr) ||
               refuse(parameter, value, "a whole number", error);
    case UH_PARAMETER_TIME:
        return uh_parse_duration(value, strcmp(value, "0") == 0 ? "s" : nullptr, member) ||
               refuse(parameter, value, "a time with a unit (ns, us, ms, s, min, h), as in 1.5s",
                      error);
    case UH_PARAMETER_MILLISECONDS:
        return uh_parse_duration(value, "ms", member) ||
               refuse(parameter, value, "milliseconds, as in 16.6", error);
    case UH_PARAMETER_TEXT:
        *(const char **)member = value;
        return true;
    case UH_PARAMETER_TEXTS:
        *(const char *const **)member = values;
        return true;
    }
    return false;
}

int64_t uh_request_width(const uh_request *request, GError **error)
{
    int64_t width = request->width < 0 ? DEFAULT_WIDTH : request->width;
    if (width >= 1 && width <= MAX_WIDTH)
        return width;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--width must be from 1 to %d pixels", MAX_WIDTH);
    return 0;
}

uh_window uh_request_extent(const uh_request *request, const uh_trace *trace)
{
    uh_window window = request->window;
    if (window.to_ns >= UH_MAX_TIME)
        window.to_ns = trace->duration_ns + 1;
    return window;
}

void uh_set_unknown_name(GError **error, const char *what, const char *name, GPtrArray *names)
{
    enum {
        OFFERED = 6
    };
    g_autoptr(GString) offer = g_string_new(nullptr);
    g_autoptr(GPtrArray) nearest = uh_nearest_names(name, names, OFFERED);
    for (guint i = 0; i < nearest->len; i++)
        g_string_append_printf(offer, "%s'%s'", i > 0 ? ", " : "; the nearest are ",
                               (const char *)g_ptr_array_index(nearest, i));
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "there is no %s named '%s'%s",
                what, name, offer->str);
}

const char *uh_zone_named(const uh_trace *trace, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint id = 1; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        if (site->kind != UH_SITE_ZONE && site->kind != UH_SITE_FRAME)
            continue;
        if (strcmp(site->name, name) == 0)
            return site->name;
        g_ptr_array_add(names, (gpointer)site->name);
    }
    uh_set_unknown_name(error, "zone", name, names);
    return nullptr;
}

static bool check_window(uh_window window, const uh_trace *trace, GError **error)
{
    if (window.from_ns >= window.to_ns) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "--to must be later than --from, which is 0 by default");
        return false;
    }
    if (window.from_ns > trace->duration_ns) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--from is past the end of the trace, which lasts %s",
                    uh_show_duration(trace->duration_ns).text);
        return false;
    }
    return true;
}

static bool take_named(const uh_trace *trace, const char *name, bool *taken, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool found = false;
    for (guint id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, uh_track_at(trace, id)->owner);
        if (strcmp(track->name, name) == 0 || strcmp(track->os_id, name) == 0)
            found = taken[id] = true;
        g_ptr_array_add(names, (gpointer)track->name);
    }
    if (!found)
        uh_set_unknown_name(error, "thread", name, names);
    return found;
}

/* Takes the track's lanes too, which all come after it. */
static bool take_numbered(const uh_trace *trace, const char *text, bool *taken, GError **error)
{
    guint64 number;
    if (trace->tracks->len < 2 ||
        !g_ascii_string_to_unsigned(text, 10, 1, trace->tracks->len - 1, &number, nullptr) ||
        uh_track_at(trace, number)->owner != number)
        return refuse(&uh_parameter_track, text, "a number that `unhitch info` lists", error);
    for (size_t id = number; id < trace->tracks->len; id++)
        taken[id] |= uh_track_at(trace, id)->owner == number;
    return true;
}

bool *uh_request_tracks(const uh_request *request, const uh_trace *trace, GError **error)
{
    if (!check_window(request->window, trace, error))
        return nullptr;
    g_autofree bool *taken = g_new0(bool, trace->tracks->len);
    for (const char *const *name = request->threads; name && *name; name++) {
        if (!take_named(trace, *name, taken, error))
            return nullptr;
    }
    for (const char *const *number = request->tracks; number && *number; number++) {
        if (!take_numbered(trace, *number, taken, error))
            return nullptr;
    }
    for (guint id = 1; !uh_request_names_tracks(request) && id < trace->tracks->len; id++) {
        uh_track_kind kind = uh_track_at(trace, id)->kind;
        taken[id] = kind == UH_TRACK_THREAD || kind == UH_TRACK_FIBER || kind == UH_TRACK_MEMORY ||
                    (kind == UH_TRACK_GPU && request->gpu) ||
                    (kind == UH_TRACK_ASYNC && request->async);
    }
    return g_steal_pointer(&taken);
}
