/* Frames of zones that are marked in each of the ways that only unhitch has. It prints what it
 * measured as one line of JSON.
 *
 *     bench-modes MARKING ZONES [peer | figures | figures-without-pause] */
#include "clock.h"
#include "pacing.h"

#include <unhitch.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Any frame is over it, so the log works as hard as its limit on rate allows. */
constexpr double budget_ms = 0.001;
constexpr int name_count = 64;
constexpr int peer_patience_ms = 10000;

static char names[name_count][32];
static uh_site *site;

static void plain(void)
{
    UH_FRAME("frame", budget_ms);
    for (int i = 1; i < FRAME_ZONES; i++) {
        UH_ZONE("zone");
        unknown_work();
    }
}

static void in_category(void)
{
    UH_FRAME("frame", budget_ms);
    for (int i = 1; i < FRAME_ZONES; i++) {
        UH_ZONE_IN("category", "zone");
        unknown_work();
    }
}

static void in_fiber(void)
{
    uh_fiber_enter(&site, "fiber");
    plain();
    uh_fiber_leave();
}

static void by_function(void)
{
    UH_FRAME("frame", budget_ms);
    for (int i = 1; i < FRAME_ZONES; i++) {
        uh_begin(site);
        uh_end();
    }
}

static void named(void)
{
    UH_FRAME("frame", budget_ms);
    for (int i = 1; i < FRAME_ZONES; i++) {
        UH_ZONE_NAMED(names[i % name_count]);
        unknown_work();
    }
}

static void switched_off(void)
{
    uh_set_category("category", false);
    in_category();
}

static void count_entry(void *entries, const uh_log_entry *)
{
    ++*(long *)entries;
}

static bool await_peer(void)
{
    for (int waited = 0; waited < peer_patience_ms && uh_get_status().peers == 0; waited++)
        sleep_ms(1);
    return uh_get_status().peers > 0;
}

static bool run_with_figures(void (*run_frame)(void), long frames, bool pauses)
{
    long entries = 0;
    if (uh_start(&(uh_options){.figures = true, .log = count_entry, .context = &entries}) !=
            UH_OK ||
        !(pauses ? time_with_pauses(run_frame, frames, PAUSE_MS)
                 : time_without_pause(run_frame, frames)))
        return false;
    uh_flush();
    uh_timer_spread timers[name_count + 1];
    size_t count = uh_get_timers(timers, name_count + 1);
    int64_t zones = 0;
    for (size_t i = 0; i < count; i++)
        zones += timers[i].run.count;
    uh_stop();
    if (zones != frames * FRAME_ZONES || entries == 0)
        fprintf(stderr, "the figures have %lld zones, and the log %ld entries\n", (long long)zones,
                entries);
    return zones == frames * FRAME_ZONES && entries > 0;
}

static bool run(void (*run_frame)(void), long frames, const char *reader)
{
    if (strncmp(reader, "figures", strlen("figures")) == 0)
        return run_with_figures(run_frame, frames, strcmp(reader, "figures") == 0);
    return (strcmp(reader, "peer") != 0 || await_peer()) &&
           time_with_pauses(run_frame, frames, PAUSE_MS);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run_frame)(void);
    } markings[] = {{"plain", plain},          {"category", in_category}, {"fiber", in_fiber},
                    {"function", by_function}, {"named", named},          {"off", switched_off}};
    site = uh_site_new("zone", nullptr);
    for (int i = 0; i < name_count; i++)
        snprintf(names[i], sizeof names[i], "scripts/%.*s:%d", 4 + i % 9, "enemy_update", 7 * i);

    for (size_t i = 0; argc > 2 && i < sizeof markings / sizeof *markings; i++) {
        long frames = (strtol(argv[2], nullptr, 10) + FRAME_ZONES - 1) / FRAME_ZONES;
        if (strcmp(argv[1], markings[i].name) == 0)
            return run(markings[i].run_frame, frames, argc > 3 ? argv[3] : "") ? EXIT_SUCCESS
                                                                               : EXIT_FAILURE;
    }
    fputs("usage: bench-modes MARKING ZONES [peer | figures | figures-without-pause]\n", stderr);
    return EXIT_FAILURE;
}
