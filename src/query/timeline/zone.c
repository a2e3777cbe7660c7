/* The `zone` query: all about the one zone at a place in the timeline. */
#include "query/allocated/accounts.h"
#include "query/flows/zone_flows.h"
#include "query/query.h"
#include "query/search/metadata.h"
#include "query/units.h"
#include "query/whereabouts.h"

/* A zone may last as long as the trace, and a tooltip cannot wait for all of that to be read. */
enum {
    METADATA_BLOCKS = 128,
    ALLOCATING_BLOCKS = 128,
};

typedef struct details {
    const char *name;
    const char **path;
    int64_t start_ns;
    int64_t inclusive_ns;
    int64_t exclusive_ns;
    bool unfinished;
    uh_statement allocated;
    bool allocated_more; /* than that, in blocks that were not read */
    uh_place place;
    uh_rows metadata;
    uh_rows flows;
} details;

static const uh_field fields[] = {
    UH_FIELD(details, name, "name", "zone", TEXT),
    UH_FIELD(details, path, "path", "path", PATH),
    UH_FIELD(details, start_ns, "start_ns", "start", TIME),
    UH_FIELD(details, inclusive_ns, "incl_ns", "inclusive", DURATION),
    UH_FIELD(details, exclusive_ns, "excl_ns", "exclusive", DURATION),
    UH_FIELD(details, unfinished, "unfinished", "unfinished", FLAG),
    UH_PLACE_FIELDS(details),
    UH_STATEMENT_FIELDS(details),
    UH_IF_ALLOCATED(details, allocated.total.inclusive.bytes, nullptr, "inclusive bytes", BYTES,
                    nullptr),
    UH_IF_ALLOCATED(details, allocated.total.exclusive.bytes, nullptr, "exclusive bytes", BYTES,
                    nullptr),
    UH_IF_ALLOCATED(details, allocated_more, "allocated_more", nullptr, FLAG, nullptr),
    UH_NESTED(details, metadata, "metadata", "", ALL_ROWS, uh_datum_fields),
    UH_NESTED(details, flows, "flows", "", ALL_ROWS, uh_flow_fields),
    {0},
};

/* A zone, in the walk of one of its blocks. */
typedef struct sighting {
    uh_trace *trace;
    const uh_track *track;
    uh_scanner scanner;
    const uh_block *block;
    const uh_zone *zone;
} sighting;

/* The first of the question's tracks is lane 0. NULL if there are too few. */
static const uh_track *find_lane(const uh_question *question, int64_t lane)
{
    for (guint id = 0; id < question->trace->tracks->len; id++) {
        if (question->tracks[id] && lane-- == 0)
            return uh_track_at(question->trace, id);
    }
    return nullptr;
}

/* Takes the last zone of a depth in a block that overlaps a moment, as a window of 1 ns. */
static bool look_in(sighting *s, const uh_block *block, int64_t depth, int64_t at_ns)
{
    const uh_walk *walk = &s->scanner.walk;
    s->block = block;
    s->zone = nullptr;
    if (!uh_scanner_walk(&s->scanner, s->trace, block))
        return false;
    for (size_t i = 0; i < walk->zone_count && walk->zones[i].start_ns <= at_ns; i++) {
        const uh_zone *zone = &walk->zones[i];
        if (zone->depth == depth && (zone->end_ns > at_ns || zone->start_ns == at_ns))
            s->zone = zone;
    }
    return s->zone != nullptr;
}

static bool find_zone(sighting *s, int64_t depth, int64_t at_ns)
{
    const uh_block *first = uh_block_reaching(s->track, at_ns);
    const uh_block *end = first;
    while (end < s->track->blocks + s->track->block_count && end->begin_ns <= at_ns)
        end++;
    while (end > first) {
        if (look_in(s, --end, depth, at_ns))
            return true;
    }
    return false;
}

/* Whether a zone, which was open at the end of an earlier block, is open at the start of this. */
static bool resumes(sighting *s, const uh_block *block, const uh_zone *zone)
{
    const uh_walk *walk = &s->scanner.walk;
    if (!uh_scanner_walk(&s->scanner, s->trace, block) || zone->depth >= walk->zone_count)
        return false;
    const uh_zone *twin = &walk->zones[zone->depth];
    return (twin->flags & UH_ZONE_RESUMED) && twin->start_ns == zone->start_ns;
}

/* Moves on to the last block that has the zone, in growing steps and then by halves. */
static bool find_end(sighting *s)
{
    const uh_zone zone = *s->zone;
    const uh_block *has = s->block;
    const uh_block *lacks = s->track->blocks + s->track->block_count;
    for (ptrdiff_t step = 1; lacks - has > 1; step *= 2) {
        step = MIN(step, (lacks - has) / 2);
        if (resumes(s, has + step, &zone))
            has += step;
        else
            lacks = has + step;
    }
    if (has == s->block)
        return look_in(s, has, zone.depth, zone.start_ns);
    s->block = has;
    if (!resumes(s, has, &zone))
        return false;
    s->zone = &s->scanner.walk.zones[zone.depth];
    return true;
}

static const char **path_of(uh_report *report, const sighting *s)
{
    const char **path = uh_report_alloc(report, ((size_t)s->zone->depth + 2) * sizeof *path);
    for (const uh_zone *zone = s->scanner.walk.zones; zone <= s->zone; zone++) {
        if (zone->depth <= s->zone->depth)
            path[zone->depth] = uh_site_at(s->trace, zone->site)->name;
    }
    return path;
}

static uh_rows metadata_of(uh_report *report, const sighting *s)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_ptr_array_add(blocks, (gpointer)s->block);
    uh_selection selection = {s->trace, UH_ALL_TIME, .blocks = blocks};
    uh_metadata *metadata = uh_metadata_new(&selection);
    uh_metadata_limit(metadata, METADATA_BLOCKS);
    uh_metadata_visit(metadata, 0, 0, &s->scanner.walk);
    size_t index = (size_t)(s->zone - s->scanner.walk.zones);
    uh_rows rows = uh_metadata_rows(report, uh_metadata_of(metadata, 0, index));
    if (uh_metadata_is_partial(metadata, 0))
        uh_report_warn(report, "this zone is very long, so only the metadata near its start and "
                               "its end is shown; `unhitch find` has all");
    uh_metadata_free(metadata);
    return rows;
}

/* Adds what the zone allocated in the block where it ends, or in one that it outlasts. */
static void add_spending(uh_accounts *accounts, const sighting *s, const uh_spenders *spenders,
                         const uh_walk *walk)
{
    for (size_t i = 0; i < spenders->count; i++) {
        const uh_spender *spender = &spenders->all[i];
        const uh_zone *zone = &walk->zones[spender->zone];
        bool is_earlier_part = walk != &s->scanner.walk && (zone->flags & UH_ZONE_OPEN) &&
                               zone->depth == s->zone->depth && zone->start_ns == s->zone->start_ns;
        if (zone == s->zone || is_earlier_part)
            uh_accounts_add(accounts, 0, spender->heap, spender->spending);
    }
}

static void count_allocations(details *result, const sighting *s, uh_heap_choice heaps)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    if (s->zone->flags & UH_ZONE_RESUMED)
        uh_add_allocating_blocks(blocks, s->track,
                                 (uh_window){s->zone->start_ns, s->block->begin_ns});
    uh_accounts accounts = {};
    uh_spenders spenders = {};
    uh_scanner scanner = {};
    uh_find_spenders(&spenders, heaps, &s->scanner.walk);
    add_spending(&accounts, s, &spenders, &s->scanner.walk);
    for (guint i = 0; i < blocks->len && (const uh_block *)blocks->pdata[i] < s->block; i++) {
        result->allocated_more = i == ALLOCATING_BLOCKS;
        if (result->allocated_more)
            break;
        if (uh_scanner_walk(&scanner, s->trace, blocks->pdata[i])) {
            uh_find_spenders(&spenders, heaps, &scanner.walk);
            add_spending(&accounts, s, &spenders, &scanner.walk);
        }
    }
    uh_statement_fill(&result->allocated, &accounts, 0);
    uh_accounts_free(&accounts);
    uh_spenders_free(&spenders);
    uh_scanner_free(&scanner);
}

static void free_details(gpointer data)
{
    details *d = data;
    uh_statement_free(&d->allocated);
    g_free(d);
}

static const details *describe(uh_report *report, const sighting *s, uh_heap_choice heaps)
{
    const uh_source_site *site = uh_site_at(s->trace, s->zone->site);
    details *result = uh_report_keep(report, g_new0(details, 1), free_details);
    *result = (details){
        .name = site->name,
        .path = path_of(report, s),
        .start_ns = s->zone->start_ns,
        .inclusive_ns = s->zone->end_ns - s->zone->start_ns,
        .exclusive_ns = s->zone->self_ns,
        /* If it goes on, then in a block that is lost. */
        .unfinished = s->zone->flags & (UH_ZONE_UNFINISHED | UH_ZONE_ELSEWHERE),
        .place = uh_place_of(report, site),
        .metadata = metadata_of(report, s),
        .flows = uh_flows_through(report, s->trace, s->block->track, s->zone),
    };
    if (heaps.trace)
        count_allocations(result, s, heaps);
    if (result->allocated_more)
        uh_report_warn(report, "this zone is very long, so only some of its allocations are "
                               "counted; `unhitch stats` has all");
    return result;
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    if (!request->tracks || request->tracks[1] || request->depth < 0 || request->at_ns < 0) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "zone needs one --track, a --depth and a time --at");
        return nullptr;
    }
    uh_heap_choice heaps;
    if (!uh_choose_heaps(question, &heaps, error))
        return nullptr;
    int64_t lane = uh_max(request->lane, 0);
    sighting s = {question->trace, .track = find_lane(question, lane)};
    bool found = s.track && find_zone(&s, request->depth, request->at_ns) &&
                 (!(s.zone->flags & UH_ZONE_ELSEWHERE) || find_end(&s));
    const details *result = found ? describe(question->report, &s, heaps) : nullptr;
    uh_scanner_free(&s.scanner);
    if (!found)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "lane %s of that track has no zone at depth %s at %s", uh_show_count(lane).text,
                    uh_show_count(request->depth).text, uh_show_time(request->at_ns).text);
    return result;
}

static const uh_parameter lane = {"lane", "N", "Look on this lane of the track; 0 by default",
                                  UH_PARAMETER_COUNT, offsetof(uh_request, lane)};
static const uh_parameter depth = {"depth", "N", "Look at this depth; roots are at 0",
                                   UH_PARAMETER_COUNT, offsetof(uh_request, depth)};
static const uh_parameter at = {"at", "TIME", "Take the zone that is open at this time",
                                UH_PARAMETER_TIME, offsetof(uh_request, at_ns)};

const uh_query uh_query_zone = {
    .name = "zone",
    .summary = "Give one whole zone, with its path, metadata, flows and allocations",
    .parameters = (const uh_parameter *const[]){&uh_parameter_track, &lane, &depth, &at,
                                                &uh_parameter_heap, nullptr},
    .fields = fields,
    .unlisted = true,
    .answer = answer,
};
