#include "query/memory/peak.h"

/* The events of one process. */
typedef struct stream {
    uh_loader loader;
    uh_heap_events events;
    guint next_block;
    guint end_block;
    uh_heap_event event; /* the next */
    int64_t rank;        /* of that */
} stream;

typedef struct level {
    const uh_sieve *sieve;
    double bytes;
    double most;
    uh_moment peak;
} level;

static inline bool advance(stream *s, const uh_survey *survey)
{
    s->rank++;
    while (!uh_next_heap_event(&s->events, &s->event)) {
        if (s->next_block == s->end_block)
            return false;
        s->rank = uh_rank_of_block(s->next_block);
        s->events = uh_heap_events_of(&s->loader, survey->trace,
                                      g_ptr_array_index(survey->blocks, s->next_block++));
    }
    return true;
}

static bool precedes(const stream *a, const stream *b)
{
    return a->event.time_ns != b->event.time_ns ? a->event.time_ns < b->event.time_ns
                                                : a->rank < b->rank;
}

/* Streams queue with the earliest last. Only the few that run at once overtake each other. */
static void enqueue(GPtrArray *queue, stream *s)
{
    guint place = queue->len;
    while (place > 0 && precedes(g_ptr_array_index(queue, place - 1), s))
        place--;
    g_ptr_array_insert(queue, (gint)place, s);
}

static void free_stream(gpointer data)
{
    uh_loader_free(&((stream *)data)->loader);
    g_free(data);
}

static uint32_t track_of(const uh_survey *survey, guint index)
{
    return ((const uh_block *)g_ptr_array_index(survey->blocks, index))->track;
}

static GPtrArray *open_streams(const uh_survey *survey)
{
    GPtrArray *queue = g_ptr_array_new_with_free_func(free_stream);
    for (guint index = 0; index < survey->blocks->len;) {
        stream *s = g_new0(stream, 1);
        s->next_block = index;
        while (index < survey->blocks->len &&
               track_of(survey, index) == track_of(survey, s->next_block))
            index++;
        s->end_block = index;
        if (advance(s, survey))
            enqueue(queue, s);
        else
            free_stream(s);
    }
    return queue;
}

static inline void add(void *context, const uh_life *life, double sign)
{
    level *l = context;
    uh_stay stay;
    if (uh_sift(l->sieve, life, &stay) && stay.end_ns == UH_NEVER)
        l->bytes += sign * life->estimate.bytes;
}

/* Takes events for as long as they precede the rival's. Returns whether the stream has more. */
static bool run(stream *s, const stream *rival, const uh_survey *survey, uh_window window, level *l)
{
    while (s->event.time_ns < window.to_ns) {
        if (rival && precedes(rival, s))
            return true;
        uh_tell_lives(survey, &s->event, false, add, l);
        if (s->event.time_ns < window.from_ns) {
            l->most = l->bytes;
        } else if (l->bytes > l->most) {
            l->most = l->bytes;
            l->peak = (uh_moment){s->event.time_ns, s->rank};
        }
        if (!advance(s, survey))
            break;
    }
    return false;
}

uh_moment uh_find_peak(const uh_survey *survey, const uh_sieve *sieve, uh_window window)
{
    level l = {sieve, .peak = {window.from_ns, -1}};
    g_autoptr(GPtrArray) queue = open_streams(survey);
    while (queue->len > 0) {
        stream *s = g_ptr_array_steal_index(queue, queue->len - 1);
        const stream *rival = queue->len > 0 ? g_ptr_array_index(queue, queue->len - 1) : nullptr;
        if (run(s, rival, survey, window, &l))
            enqueue(queue, s);
        else
            free_stream(s);
    }
    return l.peak;
}
