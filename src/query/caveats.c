#include "query/caveats.h"

#include "query/settings.h"
#include "query/units.h"

#include <inttypes.h>

const char *uh_gap_reason_text(uh_gap_reason reason)
{
    static const char *const texts[] = {
        [UH_GAP_DROPPED] = "the recorder had to drop them",
        [UH_GAP_SCRIBBLED] = "the program wrote over the recorder's memory",
        [UH_GAP_DAMAGED] = "the file is damaged",
        [UH_GAP_PAUSED] = "the program had paused the recording",
        [UH_GAP_CLOCK] = "the cycle counter had jumped",
    };
    return texts[reason];
}

const char *uh_anomaly_text(uh_tally_kind kind)
{
    static const char *const texts[UH_TALLY_KINDS] = {
        [UH_TALLY_STRAY_END] = "an end matched no open zone, and was ignored",
        [UH_TALLY_MISSING_END] = "a zone was never ended, and ends with the scope around it",
        [UH_TALLY_TOO_DEEP] = "a zone was nested too deeply, and was left out",
        [UH_TALLY_CLOCK_REVERSE] = "the clock went backward, and was held still",
        [UH_TALLY_BAD_EVENT] = "an event had no usable time, and was left out",
        [UH_TALLY_NAMELESS] = "there was no room for another name",
        [UH_TALLY_TOO_MANY_OPEN] = "too many fibers and async spans were open, and it was left out",
        [UH_TALLY_CLOCK_CHANGE] = "the cycle counter failed, and the OS clock took over",
        [UH_TALLY_STRAY_FREE] = "a free or promotion matched no allocation, and was ignored",
        [UH_TALLY_MISSING_FREE] = "an address was allocated again, so it counts as freed then",
    };
    return texts[kind];
}

int64_t uh_tally_total(const uh_trace *trace, uh_tally_kind kind)
{
    int64_t total = 0;
    for (guint i = 0; i < trace->tallies->len; i++) {
        const uh_tally *tally = &g_array_index(trace->tallies, uh_tally, i);
        if (tally->kind == kind)
            total = uh_add_amounts(total, tally->amount);
    }
    return total;
}

int64_t uh_anomaly_total(const uh_trace *trace)
{
    int64_t total = 0;
    for (uh_tally_kind kind = 0; kind < UH_TALLY_KINDS; kind++) {
        if (uh_anomaly_text(kind))
            total = uh_add_amounts(total, uh_tally_total(trace, kind));
    }
    return total;
}

static void warn_of_file(const uh_trace *trace, uh_report *report)
{
    const GArray *holes = trace->contents.holes;
    for (guint i = 0; i < MIN(holes->len, UH_WARNINGS_OF_A_KIND); i++) {
        const uh_hole *hole = &g_array_index(holes, uh_hole, i);
        bool cut = !trace->contents.has_end && hole->offset + hole->size == trace->size;
        uh_report_warn(report, "%s at offset %" PRIu64 " of the file: %s left out",
                       cut ? "a block is cut off" : "there is damage", hole->offset,
                       uh_show_bytes((int64_t)hole->size).text);
    }
    if (holes->len > UH_WARNINGS_OF_A_KIND)
        uh_report_warn(report, "the file is damaged in %u more places",
                       holes->len - UH_WARNINGS_OF_A_KIND);

    if (!trace->contents.has_end)
        uh_report_warn(report,
                       "the trace is incomplete: it was cut short, or is still being written. All "
                       "after %s is missing, and for some threads a little before",
                       uh_show_time(trace->duration_ns).text);
    else if (!trace->finished)
        uh_report_warn(report, "the trace is incomplete: its source was cut short or damaged");
}

static void warn_of_gap(const uh_trace *trace, const uh_gap *gap, uh_report *report)
{
    uh_figure from = uh_show_time(gap->begin_ns);
    uh_figure to = uh_show_time(gap->end_ns);
    if (gap->reason == UH_GAP_PAUSED) {
        uh_report_warn(report, "the program paused the recording from %s to %s", from.text,
                       to.text);
        return;
    }
    uh_report_warn(report, "%s%sevents of %s %s missing between %s and %s: %s",
                   gap->events ? uh_show_count(gap->events).text : "", gap->events ? " " : "",
                   gap->track ? uh_track_at(trace, (size_t)gap->track)->name : "some thread",
                   gap->track || gap->events ? "are" : "may be", from.text, to.text,
                   uh_gap_reason_text((uh_gap_reason)gap->reason));
}

/* Pauses are told apart, so that many of them cannot crowd out a loss. */
static void warn_of_gaps(const uh_question *question, bool pauses)
{
    const uh_trace *trace = question->trace;
    uh_window window = question->request->window;
    guint found = 0;
    for (guint i = 0; i < trace->gaps->len; i++) {
        const uh_gap *gap = &g_array_index(trace->gaps, uh_gap, i);
        bool concerns = (gap->track == 0 || question->tracks[gap->track]) &&
                        gap->begin_ns < window.to_ns && gap->end_ns >= window.from_ns;
        if (concerns && (gap->reason == UH_GAP_PAUSED) == pauses &&
            ++found <= UH_WARNINGS_OF_A_KIND)
            warn_of_gap(trace, gap, question->report);
    }
    if (found > UH_WARNINGS_OF_A_KIND)
        uh_report_warn(question->report, "there are %u more %s, which `unhitch info` lists",
                       found - UH_WARNINGS_OF_A_KIND, pauses ? "pauses" : "gaps");
}

static void warn_of_source(const uh_trace *trace, uh_report *report)
{
    for (guint i = 0; i < trace->labels->len; i++) {
        const uh_trace_label *label = &g_array_index(trace->labels, uh_trace_label, i);
        if (g_str_has_prefix(label->key, UH_FLAW))
            uh_report_warn(report, "%s", label->value);
    }
}

void uh_add_caveats(const uh_question *question)
{
    warn_of_file(question->trace, question->report);
    warn_of_source(question->trace, question->report);
    if (!question->report->answer && uh_trace_complete(question->trace))
        return;
    if (question->tracks) {
        warn_of_gaps(question, false);
        warn_of_gaps(question, true);
        uh_warn_of_categories(question);
    }
    int64_t anomalies = uh_anomaly_total(question->trace);
    if (anomalies > 0)
        uh_report_warn(question->report,
                       "%s event%s had to be repaired or left out; `unhitch info` says where",
                       uh_show_count(anomalies).text, uh_plural(anomalies));
}
