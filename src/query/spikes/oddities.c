#include "query/spikes/oddities.h"

#include "query/spikes/digest.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_ODDITIES = 8,
    RECENT = 16,        /* frames that a number is judged by */
    FEWEST_EARLIER = 4, /* frames, for a number to be judged by those alone */
};

/* A number is unusual if it is outside the band of the others by this share of their median, and
 * by half this many times the band's width. A step must be so by all of it. */
static const double notable = 0.1;
static const double far_off = 3;

const uh_field uh_oddity_fields[] = {
    UH_FIELD(uh_oddity, kind, "kind", nullptr, TEXT),
    UH_FIELD(uh_oddity, name, "name", nullptr, TEXT),
    UH_FIELD(uh_oddity, value, "value", nullptr, VALUE),
    UH_FIELD(uh_oddity, typical, "typical", nullptr, REAL),
    UH_FIELD(uh_oddity, zone, "zone", nullptr, TEXT),
    UH_FIELD(uh_oddity, track, "track", nullptr, TEXT),
    UH_FIELD(uh_oddity, time_ns, "time_ns", nullptr, TIME),
    {0},
};

typedef enum role {
    EARLIER,
    LATER,
    JUDGED,
} role;

typedef struct witness {
    const uh_gist *gist;
    role role;
} witness;

typedef struct suspect {
    int64_t rank; /* the lower, the more telling */
    uh_noted note;
    double typical;
} suspect;

typedef struct hearing {
    const uh_scene *scene;
    GHashTable *blamed;
    GArray *suspects;
} hearing;

static int by_subject(gconstpointer left, gconstpointer right)
{
    const witness *a = left;
    const witness *b = right;
    int order = uh_gist_order(a->gist, b->gist);
    return order ? order : uh_order(a->role, b->role);
}

/* What is noted between two frames may be about either, and so the pause before counts too. */
static GArray *call_witnesses(const uh_scene *scene, const bool *is_ordinary)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(witness));
    for (size_t i = 0; i < scene->count; i++) {
        const GArray *digest = uh_scene_digests(scene)[i];
        for (guint j = 0; j < digest->len; j++) {
            witness w = {&g_array_index(digest, uh_gist, j), i < scene->at ? EARLIER : LATER};
            if (i == scene->at || (i + 1 == scene->at && w.gist->in_pause))
                w.role = JUDGED;
            if (w.role == JUDGED || is_ordinary[i])
                g_array_append_val(all, w);
        }
    }
    g_array_sort(all, by_subject);
    return all;
}

/* Metadata is the most telling on the path of a cause. Elsewhere it counts only on the frame's own
 * thread. A text that is new in every frame counts only on a cause itself, and comes last. */
static void accuse(hearing *h, const uh_gist *gist, uh_noted note, double typical, bool ever_new)
{
    uh_involvement involvement =
        GPOINTER_TO_UINT(g_hash_table_lookup(h->blamed, GUINT_TO_POINTER(gist->timer)));
    bool on_track = uh_scene_is_on(h->scene, note.block->track);
    suspect s = {involvement && !ever_new ? 0 : 2 + ever_new, note, typical};
    if (gist->kind != UH_NOTE_ARGUMENT)
        s.rank = 1;
    else if (ever_new ? involvement != UH_A_CAUSE : !involvement && !on_track)
        return;
    s.rank = 2 * s.rank + !on_track;
    g_array_append_val(h->suspects, s);
}

static int by_value(gconstpointer left, gconstpointer right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The median of some numbers, and their range without the outer tenths. */
typedef struct band {
    double low;
    double middle;
    double high;
} band;

static band band_of(const double *numbers, size_t count)
{
    double sorted[RECENT];
    memcpy(sorted, numbers, count * sizeof *numbers);
    qsort(sorted, count, sizeof *sorted, by_value);
    size_t outer = (count + 2) / 10;
    return (band){sorted[outer], sorted[(count - 1) / 2], sorted[count - 1 - outer]};
}

/* Accuses the extreme of a gist that is further than `margin` outside a band, if one is. */
static bool accuse_outside(hearing *h, const uh_gist *judged, band b, double margin)
{
    bool is_above = judged->high.value > b.high + margin;
    bool is_below = judged->low.value < b.low - margin;
    if (is_above || is_below)
        accuse(h, judged, is_above ? judged->high : judged->low, b.middle, false);
    return is_above || is_below;
}

/* A total that keeps growing, or a heap between two collections, is unusual by its step. */
static void judge_step(hearing *h, const uh_gist *judged, const double *highs, size_t count)
{
    double steps[RECENT];
    for (size_t i = 1; i < count; i++)
        steps[i - 1] = highs[i] - highs[i - 1];
    band b = band_of(steps, count - 1);
    double last = highs[count - 1];
    if (b.middle != 0)
        accuse_outside(h, judged, (band){last + b.low, last + b.middle, last + b.high},
                       far_off * fmax(b.high - b.low, fabs(b.middle)));
}

/* A number that rose in this frame and stayed up tells as much as one that came down again. So it
 * is judged by the frames just before, if there are enough. */
static void judge_numbers(hearing *h, const witness *first, const witness *end)
{
    size_t earlier = 0;
    while (first[earlier].role == EARLIER)
        earlier++;
    uh_gist judged = *end[-1].gist;
    double lows[RECENT];
    double highs[RECENT];
    size_t count = 0;
    for (const witness *w = first + (earlier > RECENT ? earlier - RECENT : 0); w < end; w++) {
        if (w->role == JUDGED) {
            uh_gist_widen(&judged, w->gist);
        } else if (count < RECENT && (w->role == EARLIER || earlier < FEWEST_EARLIER)) {
            lows[count] = w->gist->low.value;
            highs[count++] = w->gist->high.value;
        }
    }
    if (count == 0) {
        accuse(h, &judged, judged.high, NAN, false);
        return;
    }
    band b = band_of(highs, count);
    b.low = band_of(lows, count).low;
    if (!accuse_outside(h, &judged, b,
                        fmax(far_off / 2 * (b.high - b.low), notable * fabs(b.middle))) &&
        earlier >= FEWEST_EARLIER)
        judge_step(h, &judged, highs, count);
}

/* A text is unusual if no ordinary frame has it. Those that have it come first among its own. */
static void judge_texts(hearing *h, const witness *first, const witness *end)
{
    size_t ordinary = 0;
    size_t distinct = 0;
    for (const witness *w = first; w < end; w++) {
        ordinary += w->role != JUDGED;
        distinct += w->role != JUDGED && (w == first || w->gist->text != w[-1].gist->text);
    }
    for (const witness *w = first; w < end; w++) {
        if (w->role == JUDGED && (w == first || w->gist->text != w[-1].gist->text)) {
            accuse(h, w->gist, w->gist->high, NAN, distinct > 1 && 2 * distinct > ordinary);
            return;
        }
    }
}

static void judge_subject(hearing *h, const witness *first, const witness *end)
{
    const witness *texts = first;
    while (texts < end && texts->gist->text == 0 && !isnan(texts->gist->high.value))
        texts++;
    if (texts > first && texts[-1].role == JUDGED)
        judge_numbers(h, first, texts);
    else if (texts == first)
        judge_texts(h, first, end);
}

static int by_rank_then_place(gconstpointer left, gconstpointer right)
{
    const suspect *a = left;
    const suspect *b = right;
    int order = uh_order(a->rank, b->rank);
    order = order ? order : uh_order(a->note.block - b->note.block, 0);
    return order ? order : uh_order((int64_t)a->note.index, (int64_t)b->note.index);
}

static uh_oddity describe(const uh_scene *scene, const uh_walk *walk, const suspect *s,
                          uh_report *report)
{
    const uh_trace *trace = scene->stage->trace;
    const uh_note *note = &walk->notes[s->note.index];
    uh_record record = uh_note_record(note);
    uh_oddity oddity = {
        .typical = s->typical,
        .zone = note->zone != UH_NO_ZONE ? uh_site_at(trace, walk->zones[note->zone].site)->name
                                         : nullptr,
        .track = uh_track_at(trace, uh_track_at(trace, s->note.block->track)->owner)->name,
        .time_ns = note->time_ns,
    };
    if (record.kind == UH_NOTE_COUNTER) {
        oddity.kind = "counter";
        oddity.name = uh_site_at(trace, (size_t)record.counter.site)->name;
        oddity.value =
            uh_report_value(report, record.counter.type, record.counter.number, (uh_span){});
    } else if (record.kind == UH_NOTE_ARGUMENT) {
        oddity.kind = "metadata";
        oddity.name = uh_report_bytes(report, record.argument.key);
        oddity.value = uh_report_value(report, record.argument.type, record.argument.number,
                                       record.argument.text);
    } else {
        oddity.kind = record.kind == UH_NOTE_BOOKMARK ? "bookmark" : "message";
        oddity.value = uh_report_value(report, UH_VALUE_TEXT, 0, record.message.text);
    }
    return oddity;
}

uh_rows uh_find_oddities(uh_scene *scene, const bool *is_ordinary, GHashTable *blamed,
                         uh_report *report)
{
    g_autoptr(GArray) witnesses = call_witnesses(scene, is_ordinary);
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    hearing h = {scene, blamed, suspects};
    const witness *all = (const witness *)witnesses->data;
    for (guint first = 0, end = 0; first < witnesses->len; first = end) {
        while (end < witnesses->len && all[end].gist->subject == all[first].gist->subject)
            end++;
        judge_subject(&h, all + first, all + end);
    }
    if (suspects->len == 0)
        return (uh_rows){};

    g_array_sort(suspects, by_rank_then_place);
    GArray *oddities = g_array_new(FALSE, FALSE, sizeof(uh_oddity));
    for (guint i = 0; i < MIN(suspects->len, MOST_ODDITIES); i++) {
        const suspect *s = &g_array_index(suspects, suspect, i);
        const uh_walk *walk = uh_lens_walk(scene->lens, s->note.block);
        if (walk) {
            uh_oddity oddity = describe(scene, walk, s, report);
            g_array_append_val(oddities, oddity);
        }
    }
    return uh_report_rows(report, oddities);
}
