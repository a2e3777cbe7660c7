#include "query/memory/peak.h"

#include "query/memory/lives.h"

#include <math.h>

/* What some events, in order, do to the live bytes, which are 0 before them. */
typedef struct course {
    double bytes;
    double at_start; /* of the window */
    double most;     /* after any event in the window */
    uh_moment peak;
} course;

typedef struct search {
    const uh_survey *survey;
    const uh_sieve *sieve;
    uh_window window;
    course *courses; /* by block */
} search;

/* The events of some blocks of one process. */
typedef struct stream {
    uh_loader *loader;
    uh_heap_events events;
    guint next_block;
    guint end_block;
    uh_event_batch batch;
    size_t next;  /* in the batch */
    int64_t rank; /* of that */
} stream;

/* Returns whether there is a next event. */
static inline bool refill(stream *s, const uh_survey *survey)
{
    if (s->next < s->batch.count)
        return true;
    s->next = 0;
    while (!uh_next_batch(survey, &s->events, nullptr, &s->batch)) {
        if (s->next_block == s->end_block)
            return false;
        s->rank = uh_rank_of_block(s->next_block);
        s->events = uh_heap_events_of(s->loader, survey->trace,
                                      g_ptr_array_index(survey->blocks, s->next_block++));
    }
    return true;
}

static bool precedes(const stream *a, const stream *b)
{
    int order = uh_order(a->batch.of[a->next].time_ns, b->batch.of[b->next].time_ns);
    return order ? order < 0 : a->rank < b->rank;
}

static inline void add(void *bytes, const uh_life *life, const uh_stay *stay, double sign)
{
    if (stay->end_ns == UH_NEVER)
        *(double *)bytes += sign * life->estimate.bytes;
}

[[gnu::always_inline]] static inline double change_by(const search *s, const uh_heap_event *event)
{
    static const double signs[] = {[UH_HEAP_ALLOCATES] = 1, [UH_HEAP_FREES] = -1};
    double bytes = 0;
    if (!uh_sieve_is_plain(s->sieve))
        uh_tell_lives(s->survey, s->sieve, event, false, add, &bytes);
    else if (uh_sieve_takes_origin(s->sieve, event->allocation.origin))
        bytes = signs[event->kind] * uh_life_before(s->survey, event).estimate.bytes;
    return bytes;
}

/* Takes events for as long as they precede the rival's. Returns whether the stream has more. */
static bool run(const search *s, stream *own, const stream *rival, course *so_far)
{
    course c = *so_far;
    bool has_more;
    while (
        (has_more = refill(own, s->survey) && own->batch.of[own->next].time_ns < s->window.to_ns) &&
        !(rival && precedes(rival, own))) {
        const uh_heap_event *event = &own->batch.of[own->next++];
        c.bytes += change_by(s, event);
        if (event->time_ns < s->window.from_ns) {
            c.at_start = c.bytes;
        } else if (c.bytes > c.most) {
            c.most = c.bytes;
            c.peak = (uh_moment){event->time_ns, own->rank};
        }
        own->rank++;
    }
    *so_far = c;
    return has_more;
}

/* ---- One process, whose blocks follow each other ---- */

static void follow_block(void *context, uh_scanner *scanner, size_t index)
{
    const search *s = context;
    stream own = {&scanner->loader, .next_block = (guint)index, .end_block = (guint)index + 1};
    s->courses[index] = (course){.most = -(double)INFINITY};
    run(s, &own, nullptr, &s->courses[index]);
}

static course follow_blocks(search s)
{
    g_autofree course *courses = s.courses = g_new(course, s.survey->blocks->len);
    uh_survey_scan(s.survey, follow_block, &s);
    course whole = {.most = -(double)INFINITY};
    for (guint i = 0; i < s.survey->blocks->len; i++) {
        if (whole.bytes + courses[i].most > whole.most) {
            whole.most = whole.bytes + courses[i].most;
            whole.peak = courses[i].peak;
        }
        whole.bytes += courses[i].bytes;
        whole.at_start += courses[i].at_start;
    }
    return whole;
}

/* ---- Several processes, whose events have to be merged ---- */

/* Streams queue with the earliest last. Only the few that run at once overtake each other. */
static void enqueue(GPtrArray *queue, stream *s)
{
    guint place = queue->len;
    while (place > 0 && precedes(g_ptr_array_index(queue, place - 1), s))
        place--;
    g_ptr_array_insert(queue, (gint)place, s);
}

static void free_stream(stream *s)
{
    uh_loader_free(s->loader);
    g_free(s->loader);
    g_free(s);
}

static bool same_track(const uh_survey *survey, guint a, guint b)
{
    const uh_block *const *blocks = (const uh_block *const *)survey->blocks->pdata;
    return blocks[a]->track == blocks[b]->track;
}

static course merge_streams(const search *s)
{
    const uh_survey *survey = s->survey;
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    for (guint index = 0; index < survey->blocks->len;) {
        stream *own = g_new0(stream, 1);
        own->loader = g_new0(uh_loader, 1);
        own->next_block = index;
        while (index < survey->blocks->len && same_track(survey, index, own->next_block))
            own->end_block = ++index;
        if (refill(own, survey))
            enqueue(queue, own);
        else
            free_stream(own);
    }
    course whole = {.most = -(double)INFINITY};
    while (queue->len > 0) {
        stream *own = g_ptr_array_steal_index(queue, queue->len - 1);
        if (run(s, own, queue->len > 0 ? g_ptr_array_index(queue, queue->len - 1) : nullptr,
                &whole))
            enqueue(queue, own);
        else
            free_stream(own);
    }
    return whole;
}

uh_moment uh_find_peak(const uh_survey *survey, const uh_sieve *sieve, uh_window window)
{
    search s = {survey, sieve, window, nullptr};
    guint count = survey->blocks->len;
    course whole =
        count > 0 && same_track(survey, 0, count - 1) ? follow_blocks(s) : merge_streams(&s);
    return whole.most > whole.at_start ? whole.peak : (uh_moment){window.from_ns, -1};
}
