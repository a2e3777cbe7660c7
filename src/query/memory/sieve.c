#include "query/memory/sieve.h"

static const uh_element *element_at(const uh_clause *clause, size_t index)
{
    return &g_array_index(clause->elements, uh_element, index);
}

static bool is_listed(const uh_clause *clause, const char *name)
{
    for (guint i = 0; i < clause->elements->len; i++) {
        if (uh_name_fits(&element_at(clause, i)->function, name))
            return true;
    }
    return false;
}

static void judge_origin(const uh_sieve *sieve, const uh_clause *clause, guint origin, bool holds)
{
    if (holds == clause->negated)
        sieve->origins[origin / CHAR_BIT] &= (uint8_t)~(1U << origin % CHAR_BIT);
}

static bool *all_true(uh_report *report, size_t count)
{
    return memset(uh_report_alloc(report, count * sizeof(bool)), true, count * sizeof(bool));
}

/* A heap may be yet to come in a growing trace, so a name that none has is no error. */
static void choose_heaps(uh_sieve *sieve, const uh_sieve_ground *ground, const uh_clause *clause)
{
    const uh_trace *trace = ground->trace;
    if (!sieve->heaps)
        sieve->heaps = all_true(ground->report, trace->heaps->len);
    bool found = false;
    for (guint id = 0; id < trace->heaps->len; id++) {
        bool listed = is_listed(clause, uh_heap_at(trace, id)->name);
        sieve->heaps[id] &= listed != clause->negated;
        found |= listed;
    }
    if (!found)
        uh_report_warn(ground->report,
                       "a filter names no heap of this trace; `unhitch info` lists them");
}

static void choose_threads(const uh_sieve *sieve, const uh_sieve_ground *ground,
                           const uh_clause *clause)
{
    g_autofree bool *listed = g_new0(bool, ground->trace->tracks->len);
    for (guint id = 1; id < ground->trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(ground->trace, id);
        listed[id] = is_listed(clause, track->name) || is_listed(clause, track->os_id);
    }
    for (guint id = 0; id < ground->table->origins->len; id++)
        judge_origin(sieve, clause, id, listed[uh_origin_at(ground->table, id)->track]);
}

static void hide(const uh_sieve *sieve, const uh_stack_table *table, const uh_clause *clause)
{
    for (guint frame = 0; frame < table->frames->len; frame++)
        sieve->hidden[frame] |=
            is_listed(clause, uh_stack_frame_at(table, frame)->name) != clause->negated;
}

/* For each frame, a bit for each element that it fits. The caller frees them. */
static uint64_t *fit_frames(const uh_stack_table *table, const uh_clause *clause)
{
    uint64_t *fits = g_new0(uint64_t, table->frames->len);
    for (guint i = 0; i < clause->elements->len; i++) {
        const uh_element *element = element_at(clause, i);
        for (guint frame = 0; !element->is_run && frame < table->frames->len; frame++)
            fits[frame] |= (uint64_t)uh_frame_fits(element, uh_stack_frame_at(table, frame)) << i;
    }
    return fits;
}

uint32_t *uh_innermost_frames(const uh_stack_table *table, const bool *hidden)
{
    uint32_t *frames = g_new0(uint32_t, table->stacks->len);
    for (guint number = 1; number < table->stacks->len; number++) {
        uh_stack stack = uh_stack_at(table, number);
        frames[number] = hidden[stack.frame] ? frames[stack.parent] : stack.frame;
    }
    return frames;
}

static void choose_sites(const uh_sieve *sieve, const uh_stack_table *table,
                         const uh_clause *clause)
{
    g_autofree uint64_t *fits = fit_frames(table, clause);
    /* A chart may have hundreds of these, and most traces have far fewer origins than stacks. */
    bool hides = memchr(sieve->hidden, true, table->frames->len) != nullptr;
    g_autofree uint32_t *frames = hides ? uh_innermost_frames(table, sieve->hidden) : nullptr;
    for (guint id = 0; id < table->origins->len; id++) {
        uint32_t stack = uh_origin_at(table, id)->stack;
        judge_origin(sieve, clause, id,
                     fits[frames ? frames[stack] : uh_stack_at(table, stack).frame] != 0);
    }
}

/* Runs the pattern down the whole tree at once. Bit N of a stack's state says that its frames can
 * be taken for the first N elements. */
static void match_pattern(const uh_sieve *sieve, const uh_stack_table *table,
                          const uh_clause *clause)
{
    uint64_t runs = 0;
    for (guint i = 0; i < clause->elements->len; i++)
        runs |= (uint64_t)element_at(clause, i)->is_run << i;
    g_autofree uint64_t *fits = fit_frames(table, clause);
    g_autofree uint64_t *states = g_new(uint64_t, table->stacks->len);
    states[0] = 1 | (runs & 1) << 1;
    for (guint number = 1; number < table->stacks->len; number++) {
        uh_stack stack = uh_stack_at(table, number);
        uint64_t before = states[stack.parent];
        uint64_t after = (before & fits[stack.frame]) << 1 | (before & runs);
        states[number] = after | (after & runs) << 1;
    }
    for (guint id = 0; id < table->origins->len; id++) {
        const uh_origin *origin = uh_origin_at(table, id);
        uint64_t state = states[clause->kind == UH_CLAUSE_ZONES ? origin->zones : origin->stack];
        judge_origin(sieve, clause, id, state >> clause->elements->len & 1);
    }
}

static void add_clause(uh_sieve *sieve, const uh_sieve_ground *ground, const uh_clause *clause)
{
    switch (clause->kind) {
    case UH_CLAUSE_HEAP:
        choose_heaps(sieve, ground, clause);
        break;
    case UH_CLAUSE_THREAD:
        choose_threads(sieve, ground, clause);
        break;
    case UH_CLAUSE_HIDE:
        break;
    case UH_CLAUSE_SITE:
        choose_sites(sieve, ground->table, clause);
        break;
    case UH_CLAUSE_STACK:
    case UH_CLAUSE_ZONES:
        match_pattern(sieve, ground->table, clause);
        break;
    default:
        sieve->needs_fate |= clause->kind >= UH_CLAUSE_LIFETIME;
        sieve->needs_peak |= clause->kind == UH_CLAUSE_LIVE_AT_PEAK;
        g_array_append_vals(sieve->clauses,
                            &(uh_clause){clause->kind, clause->negated, clause->range, nullptr}, 1);
    }
}

uh_sieve *uh_sieve_new(const uh_sieve_ground *ground, const GArray *clauses)
{
    uh_report *report = ground->report;
    const uh_stack_table *table = ground->table;
    size_t size = table->origins->len / CHAR_BIT + 1;
    uh_sieve *sieve = uh_report_alloc(report, sizeof *sieve);
    *sieve = (uh_sieve){
        .origins = memset(uh_report_alloc(report, size), UINT8_MAX, size),
        .hidden = uh_report_alloc(report, table->frames->len * sizeof(bool)),
        .clauses = uh_report_keep(report, g_array_new(FALSE, FALSE, sizeof(uh_clause)),
                                  (GDestroyNotify)g_array_unref),
        .last_ns = ground->trace->duration_ns,
    };
    for (guint id = 0; ground->tracks && id < table->origins->len; id++)
        judge_origin(sieve, &(uh_clause){}, id, ground->tracks[uh_origin_at(table, id)->track]);
    if (ground->hidden)
        memcpy(sieve->hidden, ground->hidden, table->frames->len * sizeof(bool));

    /* What is hidden decides what the sites are, so it comes first. */
    for (guint i = 0; clauses && i < clauses->len; i++) {
        if (g_array_index(clauses, uh_clause, i).kind == UH_CLAUSE_HIDE)
            hide(sieve, table, &g_array_index(clauses, uh_clause, i));
    }
    for (guint i = 0; clauses && i < clauses->len; i++)
        add_clause(sieve, ground, &g_array_index(clauses, uh_clause, i));
    return sieve;
}

/* Returns whether the allocation is ever of such an age. */
static bool narrow_to_ages(uh_stay *stay, uh_range ages, int64_t last_ns)
{
    int64_t oldest_ns = last_ns - stay->begin_ns;
    if (ages.least > oldest_ns)
        return false;
    stay->live.from_ns = uh_max(stay->live.from_ns, stay->begin_ns + ages.least);
    if (ages.most < oldest_ns)
        stay->live.to_ns = uh_min(stay->live.to_ns, stay->begin_ns + ages.most + 1);
    return stay->live.from_ns < stay->live.to_ns;
}

static bool holds(const uh_sieve *sieve, const uh_clause *clause, const uh_life *life,
                  uh_stay *stay)
{
    uh_range range = clause->range;
    switch (clause->kind) {
    case UH_CLAUSE_SIZE:
        return uh_in_range(range, life->size);
    case UH_CLAUSE_ALLOCATED:
        return uh_in_range(range, stay->begin_ns);
    case UH_CLAUSE_LIFETIME:
        return uh_in_range(range, uh_min(stay->end_ns, sieve->last_ns) - stay->begin_ns);
    case UH_CLAUSE_AGE:
        return narrow_to_ages(stay, range, sieve->last_ns);
    case UH_CLAUSE_FREED:
        return uh_in_range(range, stay->end_ns);
    case UH_CLAUSE_LIVE:
        return stay->begin_ns <= range.most && stay->end_ns > range.least;
    default:
        return uh_spans_peak((uh_window){stay->begin_ns, stay->end_ns}, life, sieve->peak_ns);
    }
}

bool uh_sift_closely(const uh_sieve *sieve, uh_life life, uh_stay *stay)
{
    bool sees_first = !sieve->heaps || sieve->heaps[life.first_heap];
    bool sees_last = !sieve->heaps || sieve->heaps[life.last_heap];
    stay->begin_ns = sees_first ? life.born_ns : life.moved_ns;
    stay->end_ns = sees_last ? life.freed_ns : life.moved_ns;
    stay->live = (uh_window){stay->begin_ns, stay->end_ns};
    for (guint i = 0; i < sieve->clauses->len; i++) {
        const uh_clause *clause = &g_array_index(sieve->clauses, uh_clause, i);
        if (holds(sieve, clause, &life, stay) == clause->negated)
            return false;
    }
    return sees_first || sees_last;
}
