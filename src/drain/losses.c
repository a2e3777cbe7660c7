#include "drain/losses.h"

/* More than all cores together could drop in a nanosecond, and the time of a look may be stale. */
enum {
    MAX_RATE = 64,
    STALE_NS = 1000000000,
};

static void raise_to(uh_loss *loss, uint64_t events, int64_t now_ns)
{
    loss->grew = events > loss->events && events / MAX_RATE <= (uint64_t)now_ns + STALE_NS;
    if (loss->grew)
        loss->events = events;
}

/* Relaxed, as no data goes with the counts. */
void uh_losses_look(uh_losses *losses, uh_ring *ring, int64_t now_ns)
{
    uint64_t intruding = atomic_exchange_explicit(&ring->intruding, 0, memory_order_relaxed);
    raise_to(&losses->intruding, losses->intruding.events + intruding, now_ns);
    raise_to(&losses->homeless, atomic_load_explicit(&ring->homeless, memory_order_relaxed),
             now_ns);
    losses->looked_ns = now_ns;
}

static void date(uh_loss *loss, uint64_t told, int64_t looked_ns, int64_t now_ns)
{
    if (loss->grew)
        loss->end_ns = now_ns;
    if (loss->events <= told)
        loss->begin_ns = looked_ns;
}

void uh_losses_date(uh_losses *losses, int64_t now_ns)
{
    date(&losses->intruding, 0, losses->looked_ns, now_ns);
    date(&losses->homeless, losses->told, losses->looked_ns, now_ns);
}

static void write_gap(const uh_loss *loss, uint64_t told, uh_ledger *ledger)
{
    if (loss->events > told)
        uh_ledger_gap(ledger, (struct uh_gap_record){0, UH_GAP_DROPPED, loss->begin_ns,
                                                     loss->end_ns, (int64_t)(loss->events - told)});
}

void uh_losses_write(uh_losses *losses, uh_ledger *ledger, bool last)
{
    write_gap(&losses->intruding, 0, ledger);
    losses->intruding = (uh_loss){.begin_ns = losses->looked_ns};
    if (last)
        write_gap(&losses->homeless, losses->told, ledger);
}
