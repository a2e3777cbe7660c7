/* A switch names the fiber that a thread ran, but many fibers may have that name, and others of
 * them may run on other threads meanwhile. The one that is meant was at work only within the
 * switch. */
#include "query/spikes/fibers.h"

#include "query/spikes/waits.h"

/* One switch of the frame's thread. */
typedef struct turn {
    const char *name;
    uh_window window;
    uint32_t track; /* the likeliest fiber so far, or 0 */
    int64_t likelihood;
} turn;

/* The switches that one blame covers. */
typedef struct account {
    const uh_comparison *frames;
    GHashTable *paths;
    int64_t excess_ns;
    uint32_t worst; /* of those paths */
    int64_t worst_ns;
    GArray *turns;
} account;

/* The nearest of a path and its ancestors that is blamed, or 0. */
static uint32_t blamed_above(const uh_paths *paths, GHashTable *blamed, uint32_t path)
{
    while (path != 0 && !g_hash_table_contains(blamed, GUINT_TO_POINTER(path)))
        path = paths->all[path].parent;
    return path;
}

static void add_switches(account *a, GHashTable *blamed, uint32_t path)
{
    const uh_comparison *c = a->frames;
    const GArray *profile = c->profiles[c->at];
    for (guint i = 0; i < profile->len; i++) {
        const uh_cost *cost = &g_array_index(profile, uh_cost, i);
        if (!uh_is_switch(c->paths, cost->path) ||
            blamed_above(c->paths, blamed, cost->path) != path)
            continue;
        int64_t excess_ns =
            cost->inclusive_ns - uh_usual_for(c, cost->path, UH_MEASURE_INCLUSIVE).typical;
        g_hash_table_add(a->paths, GUINT_TO_POINTER(cost->path));
        a->excess_ns += excess_ns;
        if (excess_ns > a->worst_ns) {
            a->worst = cost->path;
            a->worst_ns = excess_ns;
        }
    }
}

/* ---- Which fiber had each turn ---- */

static void add_turns(void *context, const uh_excerpt *excerpt)
{
    account *a = context;
    for (const uh_glimpse *g = excerpt->zones; g < excerpt->zones + excerpt->count; g++) {
        turn t = {
            uh_timer_of(a->frames, g->path)->name, {g->zone->start_ns, g->zone->end_ns}, 0, 0};
        if (!(g->zone->flags & UH_ZONE_ELSEWHERE) &&
            g_hash_table_contains(a->paths, GUINT_TO_POINTER(g->path)))
            g_array_append_val(a->turns, t);
    }
}

/* How long a fiber was at work in a turn, and in the nanosecond on either side too. */
typedef struct shift {
    const uh_paths *paths;
    uh_window window;
    int64_t within_ns;
    int64_t around_ns;
} shift;

static void add_work(void *context, const uh_excerpt *excerpt)
{
    shift *s = context;
    uh_window within = {uh_max(s->window.from_ns, excerpt->window.from_ns),
                        uh_min(s->window.to_ns, excerpt->window.to_ns)};
    for (const uh_glimpse *g = excerpt->zones; g < excerpt->zones + excerpt->count; g++) {
        int sign = (g->zone->depth == 0) - uh_is_switch(s->paths, g->path);
        s->within_ns += sign * uh_time_within(g->zone, within);
        s->around_ns += sign * uh_time_within(g->zone, excerpt->window);
    }
}

static void consider_fiber(const account *a, uh_lens *lens, uint32_t track)
{
    const uh_track *fiber = uh_track_at(uh_lens_trace(lens), track);
    for (guint i = 0; fiber->kind == UH_TRACK_FIBER && i < a->turns->len; i++) {
        turn *t = &g_array_index(a->turns, turn, i);
        if (t->name != fiber->name)
            continue;
        shift s = {.paths = a->frames->paths, .window = t->window};
        uh_look_at_window(lens, track, (uh_window){t->window.from_ns - 1, t->window.to_ns + 1},
                          add_work, &s);
        bool fits = s.around_ns == s.within_ns;
        int64_t likelihood = s.within_ns + (fits ? uh_length_of(t->window) : 0);
        if (s.within_ns > 0 && likelihood > t->likelihood) {
            t->track = track;
            t->likelihood = likelihood;
        }
    }
}

/* ---- What they did ---- */

/* Gives a blame the fiber that spent the longest on its path in one turn, and returns the time
 * that the path had in all turns. */
static int64_t place_blame(uh_blame *blame, GArray *const *profiles, const GArray *turns)
{
    int64_t total_ns = 0;
    int64_t most_ns = 0;
    for (guint i = 0; i < turns->len; i++) {
        uh_cost cost = uh_cost_in(profiles[i], blame->cost.parent, blame->cost.path);
        total_ns += cost.inclusive_ns;
        if (cost.inclusive_ns > most_ns) {
            most_ns = cost.inclusive_ns;
            blame->track = g_array_index(turns, turn, i).track;
            blame->cost.longest = cost.longest;
        }
    }
    return total_ns;
}

/* Fibers move between threads, so what is usual for a path is taken from all of them. */
static GArray *blame_fibers(account *a, uh_scene *scene, int64_t excess_ns)
{
    uh_look_at_frame(scene->lens, &scene->frames[scene->at], add_turns, a);
    for (guint i = 0; i < scene->stage->threads->len; i++)
        consider_fiber(a, scene->lens, g_array_index(scene->stage->threads, uint32_t, i));
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < a->turns->len; i++) {
        const turn *t = &g_array_index(a->turns, turn, i);
        g_ptr_array_add(profiles, uh_profile_new());
        if (t->track)
            uh_profile_window(&scene->profiler, profiles->pdata[i], t->track, t->window);
        uh_profile_finish(profiles->pdata[i]);
    }

    uh_comparison others = uh_scene_compare(scene, UH_ASPECT_OTHERS);
    GArray *blames = uh_find_causes(&others, (uh_padding){}, excess_ns, nullptr);
    for (guint i = blames->len; i-- > 0;) {
        uh_blame *blame = &g_array_index(blames, uh_blame, i);
        int64_t time_ns = place_blame(blame, (GArray *const *)profiles->pdata, a->turns);
        blame->excess_ns = uh_min(blame->excess_ns, time_ns);
        blame->waiter = a->worst;
        blame->was_run = true;
        if (blame->excess_ns <= excess_ns / UH_WORTH_NAMING)
            g_array_remove_index(blames, i);
    }
    return blames;
}

static void follow(account *a, uh_scene *scene, uh_blame *blame, int64_t enough_ns, GArray *out)
{
    uh_blame rest = uh_blame_on(a->frames, a->worst);
    rest.excess_ns = uh_min(a->excess_ns, blame->excess_ns);
    blame->excess_ns -= rest.excess_ns;

    const uh_track *track = uh_track_at(scene->stage->trace, scene->frames[scene->at].track);
    bool is_suspension = track->kind == UH_TRACK_FIBER;
    g_autoptr(GArray) found =
        is_suspension ? uh_follow_wait(scene, &rest) : blame_fibers(a, scene, rest.excess_ns);
    if (found) {
        rest.excess_ns -= uh_fit_blames(found, rest.excess_ns);
        g_array_append_vals(out, found->data, found->len);
    }
    if (is_suspension) {
        rest.charge.kind = UH_CAUSE_BLOCKED;
        rest.charge.site = uh_cost_at(a->frames, a->frames->at, rest.cost.parent).site;
        rest.origin = rest.charge;
    }
    if (rest.excess_ns > enough_ns)
        g_array_append_val(out, rest);
}

GArray *uh_follow_switches(uh_scene *scene, GArray *blames, int64_t enough_ns)
{
    GArray *followed = g_array_new(FALSE, FALSE, sizeof(uh_blame));
    uh_comparison frames = uh_scene_compare(scene, UH_ASPECT_FRAME);
    g_autoptr(GHashTable) blamed = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < blames->len; i++)
        g_hash_table_add(blamed, GUINT_TO_POINTER(g_array_index(blames, uh_blame, i).charge.path));

    for (guint i = blames->len; i-- > 0;) {
        uh_blame *blame = &g_array_index(blames, uh_blame, i);
        g_autoptr(GHashTable) paths = g_hash_table_new(nullptr, nullptr);
        g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(turn));
        account a = {&frames, paths, .turns = turns};
        add_switches(&a, blamed, blame->charge.path);
        if (a.excess_ns <= enough_ns)
            continue;
        follow(&a, scene, blame, enough_ns, followed);
        if (blame->excess_ns <= enough_ns || blame->charge.path == a.worst)
            g_array_remove_index(blames, i);
    }
    return followed;
}
