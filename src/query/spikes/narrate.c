#include "query/spikes/narrate.h"

#include "query/spikes/oddities.h"
#include "query/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MARGIN = 10, /* characters, for a cause's excess */
    ODDITIES_TOLD = 4,
    LONGEST_VALUE = 100, /* characters */
    WORTH_TELLING = 20,  /* what is unexplained, from this part of the time lost */
};

typedef struct narrator {
    uh_rows rows;
    void (*tell)(struct narrator *n, const void *row);
    GPtrArray *lines; /* of the latest paragraph */
    GString *line;    /* being written */
} narrator;

static void end_line(narrator *n)
{
    g_ptr_array_add(n->lines, g_strdup(n->line->str));
    g_string_truncate(n->line, 0);
}

#define SAY(n, ...) g_string_append_printf((n)->line, __VA_ARGS__)

static void say_path(narrator *n, const char *const *path)
{
    for (const char *const *name = path; *name; name++)
        SAY(n, "%s%s", name > path ? " > " : "", *name);
}

static void say_kind(narrator *n, const char *kind)
{
    g_autofree char *words = g_strdelimit(g_strdup(kind), "_", ' ');
    SAY(n, "%s", words);
}

static void say_margin(narrator *n, const char *sign, int64_t time_ns)
{
    g_autofree char *figure = g_strconcat(sign, uh_show_duration(llabs(time_ns)).text, nullptr);
    SAY(n, "%*s  ", MARGIN, figure);
}

static void say_culprit(narrator *n, const uh_cluster *c)
{
    say_path(n, c->culprit.path);
    SAY(n, "%s%s (", c->is_awaited ? " on " : "", c->is_awaited ? c->track : "");
    say_kind(n, c->culprit.kind);
    SAY(n, "%s%s)", c->culprit.place.text ? ", " : "",
        c->culprit.place.text ? c->culprit.place.text : "");
}

static void tell_cluster(narrator *n, const void *row)
{
    const uh_cluster *c = row;
    SAY(n, "%s spike%s, %s lost", uh_show_count(c->count).text, uh_plural(c->count),
        uh_show_duration(c->lost_ns).text);
    if (c->period_ns != UH_ABSENT)
        SAY(n, ", every %s", uh_show_duration(c->period_ns).text);
    if (c->period_frames != UH_ABSENT)
        SAY(n, c->period_ns != UH_ABSENT ? " (%s frames)" : ", every %s frames",
            uh_show_count(c->period_frames).text);
    SAY(n, c->is_the_pause ? ": late start, in no zone" : ": ");
    if (!c->is_the_pause)
        say_culprit(n, c);
    end_line(n);
}

static void tell_cause(narrator *n, const uh_cause *cause)
{
    say_margin(n, "+", cause->excess_ns);
    if (cause->is_the_pause) {
        SAY(n, "late start, in no zone: %s after the frame before, usually %s",
            uh_show_duration(cause->time_ns).text, uh_show_duration(cause->typical_ns).text);
        end_line(n);
        return;
    }
    say_path(n, cause->culprit.path);
    if (cause->waiter)
        SAY(n, " on %s", cause->track);
    if (cause->culprit.place.text)
        SAY(n, " (%s)", cause->culprit.place.text);
    end_line(n);

    SAY(n, "%*s  ", MARGIN, "");
    say_kind(n, cause->culprit.kind);
    SAY(n, ": %s in %s call%s", uh_show_duration(cause->time_ns).text,
        uh_show_count(cause->calls).text, uh_plural(cause->calls));
    if (cause->typical_calls > 0)
        SAY(n, ", usually %s in %s", uh_show_duration(cause->typical_ns).text,
            uh_show_count(cause->typical_calls).text);
    if (cause->waiter) {
        SAY(n, cause->was_run ? "; run from " : "; awaited in ");
        say_path(n, cause->waiter);
    }
    end_line(n);
}

static void say_value(narrator *n, uh_value value)
{
    if (value.type == UH_VALUE_INTEGER) {
        SAY(n, "%s", uh_show_count(value.integer).text);
    } else if (value.type == UH_VALUE_REAL) {
        SAY(n, "%s", uh_show_real(value.real).text);
    } else {
        bool is_long = g_utf8_strlen(value.text, -1) > LONGEST_VALUE;
        g_autofree char *start = is_long ? g_utf8_substring(value.text, 0, LONGEST_VALUE) : nullptr;
        SAY(n, "'%s'%s", is_long ? start : value.text, is_long ? "..." : "");
    }
}

static void tell_oddity(narrator *n, const uh_oddity *oddity)
{
    SAY(n, "%*s  ", MARGIN, oddity->kind);
    if (oddity->name)
        SAY(n, "%s = ", oddity->name);
    say_value(n, oddity->value);
    if (strcmp(oddity->kind, "metadata") == 0 && oddity->zone)
        SAY(n, " on %s", oddity->zone);
    if (!isnan(oddity->typical))
        SAY(n, ", usually %s", uh_show_real(oddity->typical).text);
    end_line(n);
}

static void say_outlay(narrator *n, uh_outlay outlay)
{
    SAY(n, "%s in %s", uh_show_bytes(outlay.bytes).text, uh_show_count(outlay.count).text);
}

static void tell_surge(narrator *n, const uh_surge *surge)
{
    SAY(n, "%*s  ", MARGIN, "allocated");
    say_outlay(n, surge->outlay);
    SAY(n, " block%s of %s, usually ", uh_plural(surge->outlay.count), surge->heap);
    if (surge->typical.count > 0)
        say_outlay(n, surge->typical);
    else
        SAY(n, "none");
    SAY(n, "; ");
    say_outlay(n, surge->in_zone);
    SAY(n, " by %s on %s", surge->zone ? surge->zone : "no zone", surge->track);
    end_line(n);
}

static void tell_frame(narrator *n, const uh_spike *spike)
{
    SAY(n, "Frame %" PRId64 " at %s ", spike->frame.number,
        uh_show_time(spike->frame.start_ns).text);
    if (spike->late_ns > 0)
        SAY(n, "started %s late, and ", uh_show_duration(spike->late_ns).text);
    SAY(n,
        spike->frame.open ? "had not ended after %s; usually it takes %s" : "took %s, usually %s",
        uh_show_duration(spike->frame.duration_ns).text, uh_show_duration(spike->typical_ns).text);
    end_line(n);
}

static void tell_spike(narrator *n, const void *row)
{
    const uh_spike *spike = row;
    tell_frame(n, spike);
    int64_t surplus_ns = -spike->lost_ns + (spike->padding ? spike->padding_change_ns : 0);
    for (size_t i = 0; i < spike->causes.count; i++) {
        const uh_cause *cause = uh_row_at(&spike->causes, i);
        tell_cause(n, cause);
        surplus_ns += cause->excess_ns;
    }
    if (spike->padding) {
        say_margin(n, spike->padding_change_ns < 0 ? "-" : "+", spike->padding_change_ns);
        say_path(n, spike->padding);
        SAY(n, ", which only pads the frame to its period");
        end_line(n);
    }
    if (spike->unexplained_ns > spike->lost_ns / WORTH_TELLING) {
        say_margin(n, "+", spike->unexplained_ns);
        SAY(n, "unexplained");
        end_line(n);
    }
    if (surplus_ns > spike->lost_ns / WORTH_TELLING) {
        say_margin(n, "-", surplus_ns);
        SAY(n, "less than usual in the rest of the frame");
        end_line(n);
    }
    for (size_t i = 0; i < MIN(spike->surges.count, ODDITIES_TOLD); i++)
        tell_surge(n, uh_row_at(&spike->surges, i));
    for (size_t i = 0; i < MIN(spike->unusual.count, ODDITIES_TOLD); i++)
        tell_oddity(n, uh_row_at(&spike->unusual, i));
}

static const void *make_paragraph(void *context, size_t index)
{
    narrator *n = context;
    g_ptr_array_set_size(n->lines, 0);
    n->tell(n, uh_row_at(&n->rows, index));
    g_ptr_array_add(n->lines, nullptr);
    return n->lines->pdata;
}

static void free_narrator(gpointer data)
{
    narrator *n = data;
    g_ptr_array_unref(n->lines);
    g_string_free(n->line, TRUE);
    g_free(n);
}

static uh_rows narrate(uh_report *report, uh_rows rows, void (*tell)(narrator *, const void *))
{
    narrator *n = uh_report_keep(report, g_new(narrator, 1), free_narrator);
    *n = (narrator){rows, tell, g_ptr_array_new_with_free_func(g_free), g_string_new(nullptr)};
    return (uh_rows){.count = rows.count, .make = make_paragraph, .context = n};
}

uh_rows uh_narrate_clusters(uh_report *report, uh_rows clusters)
{
    return narrate(report, clusters, tell_cluster);
}

uh_rows uh_narrate_spikes(uh_report *report, uh_rows spikes)
{
    return narrate(report, spikes, tell_spike);
}
