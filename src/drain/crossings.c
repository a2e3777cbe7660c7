#include "drain/crossings.h"

#include <errno.h>

#define UNNAMED_FIBER "fiber"

enum {
    /* With more tracks than this, those that stay vacant for so long are ended. */
    FEW_TRACKS = 1024,
    VACANCY_NS = 2000000000,

    /* With this many, they are ended at once. */
    MOST_TRACKS = UH_CROSSING_LIMIT + 8 * FEW_TRACKS,
};

/* A track, and who has it. */
typedef struct uh_berth {
    uh_feed feed;
    struct uh_berth *next;
    struct uh_berth *next_vacant;
    struct uh_berth *next_touched;
    uint64_t pool;   /* its key among the vacancies */
    uint64_t tenant; /* its key among the tenants, or 0 */
    uint32_t runner; /* the track of the thread that runs the fiber */
    uint32_t gaps;   /* as counted when its zones were last certain */
    bool suspended;  /* a zone that says so is open, above the nest's own */
    bool touched;    /* since it was last flushed */
} berth;

uint32_t uh_fiber_site(uh_process_context *process, uint32_t name)
{
    return name ? uh_sites_resolve(&process->sites, name)
                : uh_ledger_own_site(process->ledger, UH_SITE_SWITCH, UNNAMED_FIBER);
}

/* ---- Who has which track ---- */

static bool is_async(const uh_deed *deed)
{
    return deed->kind >= UH_DEED_ASYNC_BEGIN;
}

static uint64_t pool_of(uh_process_context *process, const uh_deed *deed)
{
    uint32_t site = deed->site ? uh_sites_resolve(&process->sites, deed->site) : 0;
    return (site ? process->ledger->name_hashes[site] : 0) << 2 | (is_async(deed) ? 2U : 1U);
}

/* A fiber is known by its address alone, and a span by its name and id. */
static uint64_t tenant_of(uh_process_context *process, const uh_deed *deed)
{
    if (!is_async(deed))
        return deed->id;
    uint64_t both[] = {pool_of(process, deed), deed->id};
    return uh_hash((uh_span){(const uint8_t *)both, sizeof both}) | UINT64_C(1) << 63;
}

static berth *berth_at(const uh_table *table, uint64_t key)
{
    return (berth *)(uintptr_t)uh_table_get(table, key);
}

static void put(uh_crossings *crossings, uh_table *table, uint64_t key, uint64_t value)
{
    uint64_t *place = uh_table_place(table, key);
    if (place)
        *place = value;
    else
        uh_ledger_fail(crossings->process->ledger, ENOMEM);
}

static void offer(uh_crossings *crossings, berth *b)
{
    b->next_vacant = berth_at(&crossings->vacancies, b->pool);
    put(crossings, &crossings->vacancies, b->pool, (uintptr_t)b);
}

static void demolish(uh_crossings *crossings, berth **link)
{
    berth *b = *link;
    *link = b->next;
    uh_feed_close(&b->feed, uh_process_now(crossings->process));
    uh_free(b);
    crossings->count--;
}

static void flush_touched(uh_crossings *crossings)
{
    for (berth *b = crossings->touched; b; b = b->next_touched) {
        uh_nest_methods(&b->feed.nest)->flush_track(b->feed.nest.track);
        b->touched = false;
    }
    crossings->touched = NULL;
}

/* Ends tracks that have been vacant since before a time. */
static void thin_out(uh_crossings *crossings, int64_t long_ago)
{
    flush_touched(crossings);
    uh_table_clear(&crossings->vacancies);
    for (berth **link = &crossings->berths; *link;) {
        berth *b = *link;
        if (!b->tenant && b->feed.nest.now < long_ago && crossings->count > FEW_TRACKS) {
            demolish(crossings, link);
            continue;
        }
        if (!b->tenant)
            offer(crossings, b);
        link = &b->next;
    }
}

static berth *build(uh_crossings *crossings, const uh_deed *deed, uint64_t pool)
{
    uh_process_context *process = crossings->process;
    if (crossings->count == MOST_TRACKS)
        thin_out(crossings, INT64_MAX);
    berth *b = uh_allocate(sizeof *b);
    if (!b || !uh_feed_open(&b->feed, process)) {
        uh_free(b);
        return NULL;
    }
    b->pool = pool;
    b->next = crossings->berths;
    crossings->berths = b;
    crossings->count++;

    struct uh_track_record track = {
        .id = b->feed.track,
        .process = process->id,
        .kind = is_async(deed) ? UH_TRACK_ASYNC : UH_TRACK_FIBER,
        .lane_of = (int64_t)uh_table_get(&crossings->first_tracks, pool),
        .name = deed->site ? uh_sites_name(&process->sites, deed->site) : uh_text(UNNAMED_FIBER)};
    uh_ledger_define(process->ledger, &(uh_record){UH_RECORD_TRACK, .track = track});
    if (is_async(deed) && !track.lane_of)
        put(crossings, &crossings->first_tracks, pool, b->feed.track);
    return b;
}

/* NULL past the limit. A thread that was held up may bring a deed from before the last vacancy. */
static berth *move_in(uh_crossings *crossings, const uh_deed *deed, uint64_t tenant)
{
    if (crossings->tenants.count >= UH_CROSSING_LIMIT)
        return NULL;
    uint64_t pool = pool_of(crossings->process, deed);
    berth *b = berth_at(&crossings->vacancies, pool);
    if (b && b->feed.nest.now <= deed->time)
        put(crossings, &crossings->vacancies, pool, (uintptr_t)b->next_vacant);
    else
        b = build(crossings, deed, pool);
    if (b) {
        b->tenant = tenant;
        b->gaps = crossings->gaps;
        put(crossings, &crossings->tenants, tenant, (uintptr_t)b);
    }
    return b;
}

static void move_out(uh_crossings *crossings, berth *b)
{
    uh_table_remove(&crossings->tenants, b->tenant);
    b->tenant = 0;
    offer(crossings, b);
}

/* ---- Deeds ---- */

static void touch(uh_crossings *crossings, berth *b)
{
    if (b->touched)
        return;
    b->touched = true;
    b->next_touched = crossings->touched;
    crossings->touched = b;
}

static void suspend(uh_crossings *crossings, berth *b)
{
    uh_nest *nest = &b->feed.nest;
    if (!crossings->suspended_site)
        crossings->suspended_site = uh_ledger_own_site(nest->ledger, UH_SITE_SWITCH, "(suspended)");
    uh_nest_methods(nest)->begin(nest->track, nest->now, crossings->suspended_site, UH_SITE_SWITCH);
    b->suspended = true;
}

static void run(uh_feed *feed, const uh_deed *deed)
{
    uh_events events = deed->events;
    uh_feed_use_clock(feed, deed->uses_counter);
    uh_feed_read(feed, &events);
    if (events.count > 0)
        uh_feed_lose(feed, uh_feed_diagnose(feed, events), 1);
}

static void perform(uh_crossings *crossings, berth *b, const uh_deed *deed)
{
    uh_nest *nest = &b->feed.nest;
    int64_t before = nest->now;
    nest->now = uh_max(before, deed->time);
    touch(crossings, b);
    if (b->suspended)
        uh_nest_methods(nest)->end(nest->track, nest->now, false);
    b->suspended = false;

    uint32_t site = is_async(deed) ? uh_sites_resolve(&crossings->process->sites, deed->site) : 0;
    switch (deed->kind) {
    case UH_DEED_ENTER:
        /* Its zones may have ended in a gap, and its address be another fiber's by now. */
        if (b->gaps != crossings->gaps)
            uh_nest_break(nest);
        b->gaps = crossings->gaps;
        b->runner = deed->thread;
        return;
    case UH_DEED_RUN:
        run(&b->feed, deed);
        return;
    case UH_DEED_WAIT:
        uh_feed_wait(&b->feed, uh_max(before, deed->detail));
        return;
    case UH_DEED_ASYNC_BEGIN:
        (deed->detail ? uh_nest_begin_hidden : uh_nest_begin)(nest, site);
        return;
    case UH_DEED_ASYNC_END:
        uh_nest_end(nest, site);
        break;
    case UH_DEED_ABANDON:
        uh_nest_break(nest);
        break;
    case UH_DEED_LEAVE:
    case UH_DEED_GAP:
        break;
    }
    if (nest->depth == 0)
        move_out(crossings, b);
    else if (deed->kind == UH_DEED_LEAVE)
        suspend(crossings, b);
}

static void count_homeless(uh_crossings *crossings, const uh_deed *deed)
{
    uh_process_context *process = crossings->process;
    uh_tally_kind kind = UH_TALLY_TOO_MANY_OPEN;
    if (deed->kind == UH_DEED_ASYNC_END && crossings->tenants.count < UH_CROSSING_LIMIT)
        kind = process->late ? UH_TALLY_UNSEEN_BEGIN : UH_TALLY_STRAY_END;
    uh_ledger_tally(process->ledger, kind, uh_fiber_site(process, deed->site),
                    uh_max((int64_t)deed->events.count, 1));
}

static void take(void *context, const uh_deed *deed)
{
    uh_crossings *crossings = context;
    if (deed->kind == UH_DEED_GAP) {
        crossings->gaps++;
        return;
    }
    uint64_t tenant = tenant_of(crossings->process, deed);
    berth *b = berth_at(&crossings->tenants, tenant);
    if (!b && (deed->kind == UH_DEED_ENTER || deed->kind == UH_DEED_ASYNC_BEGIN))
        b = move_in(crossings, deed, tenant);

    /* A thread may say that it has left a fiber after another has entered it. */
    if (b && (deed->kind != UH_DEED_LEAVE || b->runner == deed->thread))
        perform(crossings, b, deed);
    else if (deed->kind == UH_DEED_RUN || is_async(deed))
        count_homeless(crossings, deed);
}

void uh_crossings_add(uh_crossings *crossings, const uh_deed *deed)
{
    if (!uh_backlog_add(&crossings->backlog, deed))
        uh_ledger_fail(crossings->process->ledger, ENOMEM);
}

void uh_crossings_settle(uh_crossings *crossings, int64_t before)
{
    if (!uh_backlog_settle(&crossings->backlog, before, take, crossings))
        uh_ledger_fail(crossings->process->ledger, ENOMEM);
}

void uh_crossings_flush(uh_crossings *crossings)
{
    flush_touched(crossings);
    int64_t now = uh_process_now(crossings->process);
    int64_t vacancy = VACANCY_NS / uh_process_unit_ns(crossings->process);
    if (crossings->count > FEW_TRACKS && now - crossings->thinned >= vacancy / 2) {
        thin_out(crossings, now - vacancy);
        crossings->thinned = now;
    }
}

void uh_crossings_close(uh_crossings *crossings)
{
    uh_crossings_settle(crossings, INT64_MAX);
    while (crossings->berths)
        demolish(crossings, &crossings->berths);
    uh_backlog_free(&crossings->backlog);
    uh_table_clear(&crossings->tenants);
    uh_table_clear(&crossings->vacancies);
    uh_table_clear(&crossings->first_tracks);
}
