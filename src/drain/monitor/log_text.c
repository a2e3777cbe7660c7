#include "drain/monitor/log_text.h"

#include "format/figures.h"
#include "format/hash.h"
#include "format/select.h"
#include "format/text.h"
#include "unhitch/base.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    SHOWN_ZONES = 40,
    SHOWN_TIMERS = 3,
    DEEPEST_INDENT = 20,
};

/* For short pieces, with no names in them. */
static UH_FORMATS_(2, 3) void put(uh_buffer *out, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uh_put_bytes(out, text, strlen(text));
}

/* The escapes are JSON's, which read well enough on a console. */
static void put_name(uh_buffer *out, const char *name, bool quoted)
{
    if (quoted)
        put(out, "\"");
    for (uh_cursor rest = uh_cursor_over(uh_text(name)); uh_cursor_more(&rest);) {
        uint32_t c = uh_take_character(&rest);
        if (c < 0x20 || (c >= 0x7f && c < 0xa0) || (quoted && (c == '"' || c == '\\')))
            put(out, "\\u%04" PRIx32, c);
        else
            uh_put_character(out, c);
    }
    if (quoted)
        put(out, "\"");
}

/* ---- For people ---- */

static void put_headline(uh_buffer *out, const uh_log_entry *entry)
{
    const uh_past_frame *frame = &entry->frame;
    int64_t ns = frame->end_ns - frame->start_ns;
    put(out, "unhitch: frame %" PRId64 " on ", frame->number);
    put_name(out, entry->thread, false);
    put(out, " took %s", uh_show_duration(ns).text);
    if (frame->budget_ns > 0)
        put(out, ", %s its budget of %s", ns > frame->budget_ns ? "over" : "within",
            uh_show_duration(frame->budget_ns).text);
    if (entry->passed_over > 0)
        put(out, " (%s more since the last entry)", uh_show_count(entry->passed_over).text);
    put(out, "\n");
}

static void put_timers(uh_buffer *out, const uh_log_entry *entry)
{
    int64_t least_ns = (entry->frame.end_ns - entry->frame.start_ns) / 20;
    for (size_t i = 0; i < entry->timer_count && i < SHOWN_TIMERS; i++) {
        const uh_logged_timer *timer = &entry->timers[i];
        if (timer->self_ns - timer->usual_self_ns <= least_ns)
            break;
        char excess[sizeof(uh_figure) + 1];
        snprintf(excess, sizeof excess, "+%s",
                 uh_show_duration(timer->self_ns - timer->usual_self_ns).text);
        put(out, "  %8s  ", excess);
        put_name(out, timer->name, false);
        put(out, ": %s in %s call%s", uh_show_duration(timer->self_ns).text,
            uh_show_count(timer->calls).text, uh_plural(timer->calls));
        /* In tenths, as the program's locale may have another decimal mark. */
        int64_t tenths = (int64_t)(10 * timer->usual_calls + 0.5);
        if (timer->usual_calls > 0)
            put(out, ", usually %s in %s.%d", uh_show_duration(timer->usual_self_ns).text,
                uh_show_count(tenths / 10).text, (int)(tenths % 10));
        put(out, "\n");
    }
}

/* Zones that last longer than this are few enough to show. Their parents are among them. */
static int64_t duration_to_exceed(const uh_log_entry *entry)
{
    size_t count = entry->zone_count;
    int64_t *durations = count > SHOWN_ZONES ? uh_allocate(count * sizeof *durations) : NULL;
    if (!durations)
        return -1;
    for (size_t i = 0; i < count; i++)
        durations[i] = entry->zones[i].end_ns - entry->zones[i].start_ns;
    int64_t ns = uh_value_at_rank(durations, count, count - SHOWN_ZONES - 1);
    uh_free(durations);
    return ns;
}

static void put_tree(uh_buffer *out, const uh_log_entry *entry)
{
    int64_t bar_ns = duration_to_exceed(entry);
    int64_t left_out = entry->short_zones;
    put(out, "  %8s  %8s\n", "time", "usual");
    for (size_t i = 0; i < entry->zone_count; i++) {
        const uh_past_zone *zone = &entry->zones[i];
        if (i > 0 && zone->end_ns - zone->start_ns <= bar_ns) {
            left_out++;
            continue;
        }
        put(out, "  %8s  %8s  %*s", uh_show_duration(zone->end_ns - zone->start_ns).text,
            zone->usual_ns ? uh_show_duration(zone->usual_ns).text : "-",
            2 * (int)uh_min(zone->depth, DEEPEST_INDENT), "");
        put_name(out, zone->name, false);
        put(out, "\n");
    }
    if (left_out > 0)
        put(out, "  %20sand %s shorter zone%s\n", "", uh_show_count(left_out).text,
            uh_plural(left_out));
}

void uh_put_log_text(uh_buffer *out, const uh_log_entry *entry)
{
    put_headline(out, entry);
    put_timers(out, entry);
    put_tree(out, entry);
}

/* ---- For tools ---- */

static void put_microseconds(uh_buffer *out, const char *key, int64_t ns)
{
    put(out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void put_event_start(uh_buffer *out, const char *phase, const char *name,
                            const uh_log_entry *entry, int64_t pid)
{
    put(out, "{\"ph\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRIu64 ",\"name\":", phase, pid,
        uh_hash(uh_text(entry->thread)) % INT32_MAX);
    put_name(out, name, true);
}

void uh_put_log_events(uh_buffer *out, const uh_log_entry *entry, int64_t pid)
{
    static const char *const reasons[] = {[UH_LOG_OVER_BUDGET] = "over budget",
                                          [UH_LOG_PERIODIC] = "periodic",
                                          [UH_LOG_REQUESTED] = "requested"};
    put_event_start(out, "M", "thread_name", entry, pid);
    put(out, ",\"args\":{\"name\":");
    put_name(out, entry->thread, true);
    put(out, "}}");
    for (size_t i = 0; i < entry->zone_count; i++) {
        const uh_past_zone *zone = &entry->zones[i];
        put(out, ",\n");
        put_event_start(out, "X", zone->name, entry, pid);
        put_microseconds(out, "ts", zone->start_ns);
        put_microseconds(out, "dur", zone->end_ns - zone->start_ns);
        put(out, ",\"args\":{\"usual_ns\":%" PRId64, zone->usual_ns);
        if (i == 0)
            put(out,
                ",\"reason\":\"%s\",\"frame\":%" PRId64 ",\"budget_ns\":%" PRId64
                ",\"passed_over\":%" PRId64 ",\"short_zones\":%" PRId64,
                reasons[entry->reason], entry->frame.number, entry->frame.budget_ns,
                entry->passed_over, entry->short_zones);
        put(out, "}}");
    }
}
