/* A trace has the frames' starts but not the loop's schedule, so that is inferred. Each frame is
 * due a period after the one before it was. A loop that is behind either runs frames back to back
 * until it has caught up, or carries on at its usual pace, and has then skipped the periods
 * between. */
#include "query/frames/period.h"

#include "query/frames/blind_spots.h"
#include "query/rank.h"
#include "query/units.h"

#include <stdlib.h>

enum {
    FEWEST_INTERVALS = 16,
    SAMPLED_FRAMES = 1 << 17, /* from which the period is found */

    /* Parts of the period. */
    REGULAR = 10, /* an interval that is off by no more than this is an ordinary one */
    HURRIED = 8,  /* one that is short by more is catching up */
    LEEWAY = 4,   /* for jitter, where the question is only how many periods have passed */
    PADDED = 20,  /* frames that usually leave less than this include their wait */
};

typedef struct miss {
    uh_frame frame;
    int64_t late_start_ns;
    int64_t missed_by_ns;
} miss;

const uh_field uh_period_fields[] = {
    UH_FIELD(uh_period, missed_text, nullptr, "missed deadlines", TEXT),
    UH_FIELD(uh_period, period_ns, "period_ns", "period", DURATION),
    UH_FIELD(uh_period, jitter.p50_ns, "jitter_p50_ns", "jitter, median", DURATION),
    UH_FIELD(uh_period, jitter.p99_ns, "jitter_p99_ns", "jitter, 99%", DURATION),
    UH_FIELD(uh_period, jitter.max_ns, "jitter_max_ns", "jitter, most", DURATION),
    UH_FIELD(uh_period, missed, "missed_deadlines", nullptr, COUNT),
    UH_FIELD(uh_period, ended_late, "ended_late", nullptr, COUNT),
    UH_FIELD(uh_period, skipped, "skipped_periods", nullptr, COUNT),
    {0},
};

const uh_field uh_miss_fields[] = {
    UH_FIELD(miss, frame.number, "frame", "latest\nframe", NUMBER),
    UH_FIELD(miss, frame.start_ns, "start_ns", "start", TIME),
    UH_FIELD(miss, late_start_ns, "late_start_ns", "started\nlate by", DURATION),
    UH_FIELD(miss, frame.duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(miss, missed_by_ns, "missed_by_ns", "missed its\ndeadline by", DURATION),
    {0},
};

typedef struct loop {
    uh_frame_reader *reader;
    const GArray *blind_spots;
    uh_period result;

    GArray *intervals; /* int64_t: a sample, while the period is unknown */
    uh_gauge *jitter;
    bool judging; /* this pass is the one that counts deadlines */
    int64_t grace_ns;
    int64_t due_ns; /* when the next frame should start; INT64_MAX if that is unknown */
    uh_shortlist worst;
} loop;

/* `interval_ns` is the time to the next frame's start, or UH_ABSENT if that is unknown. */
typedef void frame_visit(loop *l, const uh_frame *frame, int64_t interval_ns);

static inline void visit_frames(loop *l, double share, frame_visit *visit)
{
    const uh_series *series = l->reader->series;
    size_t end = series->first_shown + series->shown;
    uh_sampling runs = uh_sampling_of(series, share);
    for (size_t first = series->first_shown; first < end; first += runs.step) {
        uh_frame next = uh_frame_at(l->reader, first);
        for (size_t i = first; i < MIN(first + runs.length, end); i++) {
            uh_frame frame = next;
            bool known = i + 1 < end;
            if (known)
                next = uh_frame_at(l->reader, i + 1);
            known = known && !uh_is_blind(l->blind_spots, frame.start_ns, next.start_ns);
            visit(l, &frame, known ? next.start_ns - frame.start_ns : UH_ABSENT);
        }
    }
}

static void keep_interval(loop *l, const uh_frame *frame [[maybe_unused]], int64_t interval_ns)
{
    if (interval_ns != UH_ABSENT)
        g_array_append_val(l->intervals, interval_ns);
}

/* The mean of the regular intervals, in which jitter cancels out as it does not in the median.
 * Returns 0 if they are too few. */
static int64_t period_of(int64_t *intervals, size_t count)
{
    if (count < FEWEST_INTERVALS)
        return 0;
    int64_t median_ns = uh_percentile(intervals, count, 500);
    uh_wide_sum total_ns = 0;
    size_t regular = 0;
    for (size_t i = 0; i < count; i++) {
        if (llabs(intervals[i] - median_ns) <= median_ns / REGULAR) {
            total_ns += (uint64_t)intervals[i];
            regular++;
        }
    }
    return regular * 3 >= count * 2 ? uh_mean(total_ns, (int64_t)regular) : 0;
}

static void judge(loop *l, const uh_frame *frame, int64_t interval_ns)
{
    int64_t period_ns = l->result.period_ns;
    int64_t late_ns = uh_max(frame->start_ns - l->due_ns, 0);
    bool carries_on = interval_ns >= period_ns - period_ns / HURRIED &&
                      frame->duration_ns <= period_ns + l->grace_ns;
    if (carries_on && late_ns >= period_ns - period_ns / LEEWAY) {
        int64_t skipped = (late_ns + period_ns / LEEWAY) / period_ns;
        l->result.skipped += skipped;
        late_ns = uh_max(late_ns - skipped * period_ns, 0);
    }
    /* A late frame moves the schedule only if the next keeps an ordinary distance from it. */
    bool sets_pace = carries_on && interval_ns <= period_ns + period_ns / HURRIED;
    l->due_ns = interval_ns == UH_ABSENT ? INT64_MAX
                                         : frame->start_ns - (sets_pace ? 0 : late_ns) + period_ns;

    int64_t allowed_ns = frame->budget_ns > 0 ? frame->budget_ns : period_ns;
    miss missed = {*frame, late_ns, late_ns + frame->duration_ns - allowed_ns};
    if (!frame->open && missed.missed_by_ns > l->grace_ns) {
        l->result.ended_late++;
        uh_shortlist_offer(&l->worst, &missed);
    }
}

static void measure(loop *l, const uh_frame *frame, int64_t interval_ns)
{
    if (interval_ns != UH_ABSENT)
        uh_gauge_add(l->jitter, 0, llabs(interval_ns - l->result.period_ns));
    if (l->judging)
        judge(l, frame, interval_ns);
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    return uh_order(((const miss *)right)->missed_by_ns, ((const miss *)left)->missed_by_ns);
}

static const char *describe_misses(const uh_period *p, uh_report *report)
{
    if (p->missed == 0)
        return "none";
    return uh_report_text(report, "%s: %s frame%s ended late, %s period%s skipped",
                          uh_show_count(p->missed).text, uh_show_count(p->ended_late).text,
                          uh_plural(p->ended_late), uh_show_count(p->skipped).text,
                          uh_plural(p->skipped));
}

uh_period uh_find_period(const uh_question *question, uh_frame_reader *reader, int64_t median_ns,
                         size_t listed)
{
    size_t count = reader->series->shown;
    g_autoptr(GArray) blind_spots = uh_blind_spots_of(question->trace, reader->series);
    g_autoptr(GArray) intervals = g_array_new(FALSE, FALSE, sizeof(int64_t));
    loop l = {reader, blind_spots, .intervals = intervals, .due_ns = INT64_MAX};
    visit_frames(&l, SAMPLED_FRAMES / (double)MAX(count, SAMPLED_FRAMES), keep_interval);
    int64_t period_ns = l.result.period_ns = period_of((int64_t *)intervals->data, intervals->len);
    if (period_ns == 0)
        return (uh_period){.period_ns = UH_ABSENT, .jitter = uh_no_durations};

    l.grace_ns = median_ns > period_ns - period_ns / PADDED ? period_ns / LEEWAY : 0;
    l.jitter = uh_gauge_new(count, 1);
    l.worst = uh_shortlist_new(sizeof(miss), listed, worst_first);
    for (uh_pass pass = {}; uh_gauge_next_pass(l.jitter, &pass);) {
        l.judging = pass.is_main;
        visit_frames(&l, pass.share, measure);
    }
    l.result.jitter = uh_gauge_finish(l.jitter, question->report);
    l.result.worst = uh_report_rows(question->report, uh_shortlist_finish(&l.worst));
    l.result.missed = l.result.ended_late + l.result.skipped;
    l.result.missed_text = describe_misses(&l.result, question->report);
    return l.result;
}
