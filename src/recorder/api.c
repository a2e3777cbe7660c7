/* The functions of unhitch.h. */
#include "recorder/thread.h"

/* Spares a program that is not recording the cost of a visit. */
static bool enter(uh_visit *visit)
{
    return __atomic_load_n(&uh_active_, __ATOMIC_RELAXED) && uh_thread_enter(visit);
}

void uh_edge_at(uh_site *site, uh_edge_kind kind)
{
    uh_visit visit;
    if (!enter(&visit))
        return;
    uint32_t id = uh_process_site(site, kind == UH_EDGE_END ? UH_SITE_END : UH_SITE_ZONE);
    uh_thread_write_edge(&visit, id, kind);
    uh_thread_leave(&visit);
}

static void write_number(uh_site *site, uh_site_kind kind, uh_payload_type type, double number)
{
    uh_visit visit;
    if (!enter(&visit))
        return;
    uh_thread_write_long(&visit, uh_process_site(site, kind), type,
                         (uh_span){(const uint8_t *)&number, sizeof number});
    uh_thread_leave(&visit);
}

void uh_frame_begin(uh_site *site, double budget_ms)
{
    write_number(site, UH_SITE_FRAME, UH_PAYLOAD_FRAME, budget_ms);
}

void uh_frame_mark(uh_site *site, double budget_ms)
{
    write_number(site, UH_SITE_FRAME, UH_PAYLOAD_MARK, budget_ms);
}

void uh_counter(uh_site *site, double value)
{
    write_number(site, UH_SITE_COUNTER, UH_PAYLOAD_COUNTER, value);
}

void uh_thread_name(const char *name)
{
    uh_visit visit;
    if (!name || !enter(&visit))
        return;
    uh_thread_rename(&visit, name);
    uh_thread_leave(&visit);
}

void uh_label(const char *key, const char *value)
{
    uh_visit visit;
    if (!enter(&visit))
        return;
    uh_process_label(key, value);
    uh_thread_leave(&visit);
}
