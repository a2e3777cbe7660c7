#include "query/whereabouts.h"

uh_place uh_place_of(uh_report *report, const uh_source_site *site)
{
    if (!*site->file)
        return (uh_place){.line = UH_ABSENT};
    g_autofree char *file = g_path_get_basename(site->file);
    const char *text = site->line > 0
                           ? uh_report_text(report, "%s:%" G_GINT64_FORMAT, file, site->line)
                           : uh_report_text(report, "%s", file);
    return (uh_place){text, site->file, site->line};
}

const char *uh_wall_time_text(uh_report *report, const uh_trace *trace, int64_t time_ns)
{
    if (trace->wall_ns <= 0)
        return nullptr;
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) date = g_date_time_add(epoch, trace->wall_ns / 1000 + time_ns / 1000);
    g_autofree char *text = g_date_time_format_iso8601(date);
    return uh_report_text(report, "%s", text);
}
