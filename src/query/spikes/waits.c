#include "query/spikes/waits.h"

#include <math.h>

/* How long before the end of a wait the work must end, as a share of the wait, beyond the time that
 * a thread takes to wake. A zone that is named as a wait gets the benefit of the doubt. */
static const double promptly = 0.05;
static const double in_good_time = 0.3;
static const int64_t waking_ns = 100000;

/* A thread that goes by the clock has more work in any longer frame. One that is the cause spends
 * more of the frame on it than usual: by this share, and by this many spreads. */
static const double busier = 0.1;
static const double beyond_noise = 4;

/* ---- The wait ---- */

typedef struct stretches {
    uint32_t path;
    uh_window latest;
    uh_window longest;
    uh_window all; /* from the first to the last */
} stretches;

static void add_stretch(stretches *s, int64_t from_ns, int64_t to_ns)
{
    if (from_ns >= to_ns)
        return;
    if (s->latest.to_ns != from_ns || uh_length_of(s->latest) == 0)
        s->latest.from_ns = from_ns;
    s->latest.to_ns = to_ns;
    if (uh_length_of(s->latest) > uh_length_of(s->longest))
        s->longest = s->latest;
    s->all = (uh_window){uh_length_of(s->all) ? s->all.from_ns : from_ns, to_ns};
}

static void find_stretches(void *context, const uh_excerpt *excerpt)
{
    stretches *s = context;
    const uh_glimpse *end = excerpt->zones + excerpt->count;
    for (const uh_glimpse *g = excerpt->zones; g < end; g++) {
        if (g->path != s->path)
            continue;
        int64_t from_ns = uh_max(g->zone->start_ns, excerpt->window.from_ns);
        for (const uh_glimpse *in = g + 1; in < end && in->zone->depth > g->zone->depth; in++) {
            add_stretch(s, from_ns, in->zone->start_ns);
            from_ns = uh_max(from_ns, in->zone->end_ns);
        }
        add_stretch(s, from_ns, g->zone->end_ns);
    }
}

/* ---- The work that ended it ---- */

/* The time that one path had during the wait, on the thread where that was the most. */
typedef struct share {
    uint32_t track;
    bool goes_on; /* that thread has more work as the wait ends */
    int64_t time_ns;
} share;

typedef struct wait {
    const uh_comparison *frames;
    int64_t excess_ns;
    bool named;
    uh_window window;
    int64_t soon_ns;
    uh_window ending;   /* in which a thread must finish a zone, to have ended the wait */
    GHashTable *shares; /* by path, on such threads */
} wait;

/* What one thread did during the wait. */
typedef struct testimony {
    const wait *wait;
    GHashTable *shares; /* by path, of the zones that it finished in time */
    bool ended_it;
    bool goes_on;
} testimony;

static void add_zones(void *context, const uh_excerpt *excerpt)
{
    testimony *t = context;
    const wait *w = t->wait;
    for (const uh_glimpse *g = excerpt->zones; g < excerpt->zones + excerpt->count; g++) {
        const uh_zone *zone = g->zone;
        if (uh_is_switch(w->frames->paths, g->path))
            continue;
        t->goes_on |= zone->start_ns >= w->window.to_ns - w->soon_ns &&
                      zone->end_ns > w->window.to_ns && !uh_is_named_as_a_wait(w->frames, g->path);
        bool finished = !(zone->flags & (UH_ZONE_ELSEWHERE | UH_ZONE_UNFINISHED));
        if (!finished || zone->end_ns >= w->ending.to_ns || zone->start_ns >= w->window.to_ns)
            continue;
        t->ended_it |= zone->end_ns >= w->ending.from_ns;
        share *s = g_hash_table_lookup(t->shares, GUINT_TO_POINTER(g->path));
        if (!s)
            g_hash_table_insert(t->shares, GUINT_TO_POINTER(g->path), s = g_new0(share, 1));
        s->time_ns += uh_time_within(zone, w->window);
    }
}

static void question_thread(wait *w, uh_lens *lens, uint32_t track)
{
    g_autoptr(GHashTable) shares = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    testimony t = {.wait = w, .shares = shares};
    uh_look_at_window(lens, track, (uh_window){w->window.from_ns, w->ending.to_ns + waking_ns},
                      add_zones, &t);
    if (!t.ended_it)
        return;

    GHashTableIter each;
    g_hash_table_iter_init(&each, shares);
    for (gpointer path, own; g_hash_table_iter_next(&each, &path, &own);) {
        const share *best = g_hash_table_lookup(w->shares, path);
        share here = {track, t.goes_on, ((const share *)own)->time_ns};
        if (here.time_ns > (best ? best->time_ns : 0))
            g_hash_table_insert(w->shares, path, g_memdup2(&here, sizeof here));
    }
}

/* Finds the wait's window. Returns false if the path's excess is not one that a wait would have. */
static bool locate(wait *w, uh_scene *scene, const uh_blame *blame)
{
    stretches s = {.path = blame->charge.path};
    uh_look_at_frame(scene->lens, &scene->frames[scene->at], find_stretches, &s);
    bool in_one_piece = uh_length_of(s.longest) >= blame->excess_ns / 2;
    w->named = uh_is_named_as_a_wait(w->frames, blame->charge.path);
    w->window = in_one_piece ? s.longest : s.all;

    /* A job may signal that it is done just before its zone ends. */
    int64_t length_ns = uh_length_of(w->window);
    int64_t end_ns = w->window.to_ns;
    w->soon_ns = (int64_t)(promptly * (double)length_ns) + uh_min(waking_ns, length_ns / 10);
    w->ending = w->named ? (uh_window){end_ns - (int64_t)(in_good_time * (double)length_ns),
                                       end_ns + w->soon_ns}
                         : (uh_window){end_ns - w->soon_ns, end_ns + 1};
    return in_one_piece || (w->named && blame->cost.exclusive_ns >= blame->excess_ns / 2);
}

/* ---- Its excess ---- */

static bool is_busier(const uh_scene *scene, const uh_comparison *others, uint32_t path)
{
    int64_t shares[UH_NEIGHBOURHOOD]; /* of the frame, in millionths */
    uh_measure_path(others, path, UH_MEASURE_INCLUSIVE, shares);
    for (size_t i = 0; i < scene->count; i++)
        shares[i] = (int64_t)(1e6 * (double)shares[i] / (double)uh_max(scene->durations_ns[i], 1));
    uh_usual usual = uh_usual_at(shares, scene->count, scene->at);
    return (double)(shares[scene->at] - usual.typical) >=
           fmax(busier * (double)usual.typical, beyond_noise * (double)usual.spread);
}

/* The thread whose work in the wait a blame is about, or 0. That work is one call which is longer
 * than usual by enough, or else more calls that keep the thread busier. */
static uint32_t thread_to_blame(const wait *w, const uh_scene *scene, const uh_comparison *others,
                                const uh_blame *blame)
{
    uint32_t path = blame->charge.path;
    const share *s = g_hash_table_lookup(w->shares, GUINT_TO_POINTER(path));
    if (!s || s->time_ns < uh_min(blame->excess_ns, w->excess_ns) / 4)
        return 0;
    /* A zone that ends as work begins, and is in none that ends too, may be the wait for that work.
     */
    bool in_a_job = g_hash_table_contains(w->shares, GUINT_TO_POINTER(blame->cost.parent));
    int signs_of_idling = s->goes_on + !w->named + uh_is_named_as_a_wait(others, path);
    if (!in_a_job && signs_of_idling >= 2)
        return 0;
    int64_t longer_ns =
        uh_length_of(blame->cost.longest) - uh_usual_for(others, path, UH_MEASURE_LONGEST).typical;
    bool has_many = blame->cost.calls > 2 && !s->goes_on;
    return longer_ns >= w->excess_ns / 4 || (has_many && is_busier(scene, others, path)) ? s->track
                                                                                         : 0;
}

/* Whether one thread's blame is only its waiting, in turn, for another's. */
static bool waited_in_turn(const wait *w, const GArray *blames, const uh_blame *blame)
{
    bool named = uh_is_named_as_a_wait(w->frames, blame->charge.path);
    for (guint i = 0; i < blames->len; i++) {
        const uh_blame *other = &g_array_index(blames, uh_blame, i);
        int64_t lag_ns = blame->cost.longest.to_ns - other->cost.longest.to_ns;
        if (other->track != blame->track && other->excess_ns >= blame->excess_ns / 2 &&
            lag_ns >= 0 && (named || (lag_ns > 0 && lag_ns <= w->soon_ns)))
            return true;
    }
    return false;
}

static GArray *blame_others(const wait *w, uh_scene *scene, const uh_blame *waiter)
{
    uh_comparison others = uh_scene_compare(scene, UH_ASPECT_OTHERS);
    g_autoptr(GArray) blames = uh_find_causes(&others, (uh_padding){}, waiter->excess_ns, nullptr);
    for (guint i = blames->len; i-- > 0;) {
        uh_blame *blame = &g_array_index(blames, uh_blame, i);
        blame->waiter = waiter->charge.path;
        blame->track = thread_to_blame(w, scene, &others, blame);
        if (!blame->track)
            g_array_remove_index(blames, i);
    }
    for (guint i = blames->len; i-- > 0;) {
        if (waited_in_turn(w, blames, &g_array_index(blames, uh_blame, i)))
            g_array_remove_index(blames, i);
    }
    bool accounts = uh_fit_blames(blames, waiter->excess_ns) >= waiter->excess_ns / 2;
    return accounts && blames->len > 0 ? g_steal_pointer(&blames) : nullptr;
}

GArray *uh_follow_wait(uh_scene *scene, const uh_blame *blame)
{
    const GArray *threads = scene->stage->threads;
    uh_comparison frames = uh_scene_compare(scene, UH_ASPECT_FRAME);
    g_autoptr(GHashTable) shares = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);

    wait w = {.frames = &frames, .excess_ns = blame->excess_ns, .shares = shares};
    if (threads->len < 2 || blame->charge.kind == UH_CAUSE_PROFILER || !locate(&w, scene, blame))
        return nullptr;

    for (guint i = 0; i < threads->len; i++) {
        uint32_t track = g_array_index(threads, uint32_t, i);
        if (!uh_scene_is_on(scene, track))
            question_thread(&w, scene->lens, track);
    }
    return g_hash_table_size(shares) > 0 ? blame_others(&w, scene, blame) : nullptr;
}
