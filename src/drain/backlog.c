#include "drain/backlog.h"

#include <stdlib.h>

typedef struct uh_held_deed {
    uh_deed deed;
    size_t arrival; /* which orders those of one time */
    size_t offset;  /* of its events among the words, in bytes */
} held_deed;

bool uh_backlog_add(uh_backlog *backlog, const uh_deed *deed)
{
    size_t offset = backlog->words.size;
    if (deed->events.count > 0)
        uh_put_bytes(&backlog->words, deed->events.words, deed->events.count * sizeof(uint64_t));
    if (backlog->words.failed ||
        !uh_grow(&backlog->held, &backlog->capacity, backlog->count + 1, sizeof *backlog->held))
        return false;
    backlog->held[backlog->count] = (held_deed){*deed, backlog->count, offset};
    backlog->count++;
    return true;
}

static int by_time(const void *left, const void *right)
{
    const held_deed *a = left;
    const held_deed *b = right;
    int order = uh_order(a->deed.time, b->deed.time);
    return order ? order : uh_order((int64_t)a->arrival, (int64_t)b->arrival);
}

/* What must wait is added again, with its words going to the other buffer. */
bool uh_backlog_settle(uh_backlog *backlog, int64_t before,
                       void (*take)(void *context, const uh_deed *deed), void *context)
{
    size_t count = backlog->count;
    if (count == 0)
        return true;
    qsort(backlog->held, count, sizeof *backlog->held, by_time);
    uh_buffer words = backlog->words;
    backlog->words = backlog->spare;
    backlog->words.size = 0;
    backlog->spare = words;
    backlog->count = 0;

    for (size_t i = 0; i < count; i++) {
        uh_deed deed = backlog->held[i].deed;
        if (deed.events.count > 0)
            deed.events.words = (const void *)(words.data + backlog->held[i].offset);
        if (deed.time < before)
            take(context, &deed);
        else if (!uh_backlog_add(backlog, &deed))
            return false;
    }
    return true;
}

void uh_backlog_free(uh_backlog *backlog)
{
    uh_free(backlog->held);
    uh_buffer_free(&backlog->words);
    uh_buffer_free(&backlog->spare);
}
