#include "import/memtrace/clerk.h"

#include "import/error.h"

static void *work(void *context)
{
    uh_clerk *clerk = context;
    const uh_deed_list *list = &clerk->deeds;
    uh_stacks_flush(&clerk->stacks);
    if (clerk->merges)
        uh_deed_backlog_add(&clerk->backlog, list->deeds, list->count, &clerk->error);
    else
        uh_bookkeeper_add(clerk->keeper, list->deeds, list->count);
    clerk->deeds.count = 0;
    return nullptr;
}

void uh_clerk_give(uh_clerk *clerk, uh_deed_list *deeds, uh_buffer *records)
{
    uh_deed_list spent_deeds = clerk->deeds;
    clerk->deeds = *deeds;
    *deeds = spent_deeds;

    uh_buffer spent_records = clerk->stacks.records;
    clerk->stacks.records = *records;
    *records = spent_records;
    clerk->thread = g_thread_new("clerk", work, clerk);
}

bool uh_clerk_wait(uh_clerk *clerk, GError **error)
{
    if (clerk->thread)
        g_thread_join(g_steal_pointer(&clerk->thread));
    if (!clerk->error)
        return uh_writer_sound(clerk->stacks.writer, error);
    g_propagate_error(error, g_steal_pointer(&clerk->error));
    return false;
}

void uh_clerk_free(uh_clerk *clerk)
{
    uh_clerk_wait(clerk, nullptr);
    if (clerk->keeper)
        uh_bookkeeper_close(clerk->keeper);
    uh_stacks_close(&clerk->stacks);
    uh_deed_backlog_free(&clerk->backlog);
    g_free(clerk->deeds.deeds);
}
