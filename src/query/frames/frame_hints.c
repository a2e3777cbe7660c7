#include "query/frames/frame_hints.h"

#include "query/timers.h"
#include "query/units.h"
#include "reader/scan.h"

#include <math.h>

enum {
    SAMPLED_ZONES = 4 << 20,
    LEAST_INSTANCES = 5,
    OFFERED = 4,
};

/* The outermost zones of one name on one track. */
typedef struct candidate {
    const char *name;
    const uh_track *track;
    int64_t count;
    int64_t total_ns;
    int64_t first_start_ns;
    int64_t last_start_ns;
    int64_t open_until_ns;
    int64_t interval_ns; /* between the last two starts */
    int64_t steady_ns;   /* in intervals that are about as long as the one before */
    uint32_t depth;      /* the least */
    double score;
} candidate;

typedef struct survey {
    uh_trace *trace;
    uh_timers timers;
    uh_scanner scanner;
    candidate *here; /* by timer, on the track being read */
    GPtrArray *met;  /* those of them that have zones */
    candidate *most; /* by timer, on the track that has the most, which `--frame` would take */
    candidate *best; /* by timer, on the track where it is likeliest */
} survey;

static void add_zone(survey *s, const uh_track *track, const uh_zone *zone)
{
    const uh_source_site *site = uh_site_at(s->trace, zone->site);
    candidate *c = &s->here[s->timers.of_site[zone->site]];
    if (site->kind != UH_SITE_ZONE || zone->start_ns < c->open_until_ns)
        return;
    if (c->count++ == 0) {
        *c = (candidate){site->name, track, 1, .first_start_ns = zone->start_ns,
                         .depth = zone->depth};
        g_ptr_array_add(s->met, c);
    } else {
        int64_t interval_ns = zone->start_ns - c->last_start_ns;
        if (uh_max(interval_ns, c->interval_ns) / 2 < uh_min(interval_ns, c->interval_ns))
            c->steady_ns += interval_ns;
        c->interval_ns = interval_ns;
    }
    c->last_start_ns = zone->start_ns;
    c->total_ns += zone->end_ns - zone->start_ns;
    c->open_until_ns = zone->end_ns;
    c->depth = MIN(c->depth, zone->depth);
}

static bool sounds_like_a_frame(const char *name)
{
    return strcasestr(name, "frame") || strcasestr(name, "loop") || strcasestr(name, "tick");
}

/* Regular starts matter most. The rest decides among the zones that come once in each frame. */
static double score(const candidate *c, int64_t sampled_ns)
{
    int64_t active_ns = c->last_start_ns - c->first_start_ns;
    if (c->count < LEAST_INSTANCES || c->steady_ns <= uh_max(active_ns / 2, sampled_ns / 20))
        return 0;
    double steady = (double)c->steady_ns / (double)sampled_ns;
    double busy = (double)c->total_ns / (double)sampled_ns;
    double many = (double)c->count / (double)(c->count + 20);
    return steady * sqrt(busy) * many * (sounds_like_a_frame(c->name) ? 3 : 1) / (4 + c->depth);
}

/* Reads a share of a track's blocks, in one stretch from the middle. */
static void survey_track(survey *s, const uh_track *track, double share)
{
    size_t count = (size_t)ceil(share * (double)track->block_count);
    const uh_block *first = track->blocks + (track->block_count - count) / 2;
    for (const uh_block *block = first; block < first + count; block++) {
        const uh_walk *walk = &s->scanner.walk;
        if (!uh_scanner_walk(&s->scanner, s->trace, block))
            continue;
        for (const uh_zone *zone = walk->zones; zone < walk->zones + walk->zone_count; zone++) {
            if (!(zone->flags & UH_ZONE_ELSEWHERE))
                add_zone(s, track, zone);
        }
    }

    /* A track that lives for a moment is no main loop, however regular. */
    int64_t sampled_ns = uh_max(first[count - 1].end_ns - first->begin_ns,
                                (int64_t)(share * (double)s->trace->duration_ns));
    for (guint i = 0; i < s->met->len; i++) {
        candidate *c = g_ptr_array_index(s->met, i);
        ptrdiff_t timer = c - s->here;
        c->score = score(c, sampled_ns);
        if (c->count > s->most[timer].count)
            s->most[timer] = *c;
        if (c->score > s->best[timer].score)
            s->best[timer] = *c;
        *c = (candidate){};
    }
    g_ptr_array_set_size(s->met, 0);
}

static GArray *list_best(const survey *s)
{
    GArray *hints = g_array_new(FALSE, FALSE, sizeof(uh_frame_hint));
    while (hints->len < OFFERED) {
        candidate *c = s->best;
        for (uint32_t timer = 1; timer < s->timers.count; timer++)
            c = s->best[timer].score > c->score ? &s->best[timer] : c;
        if (!c->name || c->score == 0)
            break;
        uh_frame_hint hint = {
            .name = c->name,
            .track = c->track->name,
            .track_id = c->track->os_id,
            .track_number = c->track->owner,
            .period_ns = (c->last_start_ns - c->first_start_ns) / (c->count - 1),
            .needs_track = s->most[c - s->best].track != c->track,
        };
        g_array_append_val(hints, hint);
        c->score = 0;
    }
    return hints;
}

uh_rows uh_frame_hints(const uh_question *question)
{
    uh_trace *trace = question->trace;
    uh_selection all = uh_select(trace, UH_ALL_TIME, question->tracks);
    double share = all.zones > SAMPLED_ZONES ? SAMPLED_ZONES / (double)all.zones : 1;
    uh_selection_free(&all);

    uh_timers timers = uh_timers_new(trace, false);
    g_autofree candidate *here = g_new0(candidate, timers.count);
    g_autofree candidate *most = g_new0(candidate, timers.count);
    g_autofree candidate *best = g_new0(candidate, timers.count);
    g_autoptr(GPtrArray) met = g_ptr_array_new();
    survey s = {trace, timers, .here = here, .met = met, .most = most, .best = best};
    for (guint id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        if (question->tracks[id] && track->owner == id && track->block_count > 0)
            survey_track(&s, track, share);
    }
    uh_rows hints = uh_report_rows(question->report, list_best(&s));
    uh_scanner_free(&s.scanner);
    uh_timers_free(&timers);
    return hints;
}

static void append_option(GString *text, const char *option, const char *value)
{
    bool plain = *value && !value[strspn(value, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.:/")];
    g_autofree char *quoted = plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(text, " %s %s", option, quoted);
}

char *uh_frame_hints_text(uh_rows hints)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < hints.count; i++) {
        const uh_frame_hint *hint = uh_row_at(&hints, i);
        g_string_append(text, i > 0 ? ";" : "");
        append_option(text, "--frame", hint->name);
        if (hint->needs_track)
            append_option(text, "--thread", hint->track_id);
        g_string_append_printf(text, " (every %s on %s)", uh_show_duration(hint->period_ns).text,
                               hint->track);
    }
    return g_string_free(text, FALSE);
}
