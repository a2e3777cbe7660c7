#include "drain/losses.h"

/* More than all cores together could drop in a nanosecond, and the time of a look may be stale. */
enum {
    MAX_RATE = 64,
    STALE_NS = 1000000000,
};

/* Relaxed, as no data goes with the counts. */
static uint64_t peek(const _Atomic uint64_t *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

static bool is_possible(uint64_t more, int64_t now_ns)
{
    return more / MAX_RATE <= (uint64_t)now_ns + STALE_NS;
}

void uh_losses_forgive(uh_losses *losses, const uh_ring *ring)
{
    losses->intruding.events = losses->intruding.told = peek(&ring->intruding);
    losses->homeless.events = losses->homeless.told = peek(&ring->homeless);
    for (size_t i = 0; i < UH_MISHAP_SLOTS; i++)
        losses->mishaps[i] = peek(&ring->mishaps[i]);
}

static void raise_to(uh_loss *loss, uint64_t events, int64_t now_ns)
{
    loss->grew = events > loss->events && is_possible(events - loss->events, now_ns);
    if (loss->grew)
        loss->events = events;
}

void uh_losses_look(uh_losses *losses, const uh_ring *ring, int64_t now_ns)
{
    raise_to(&losses->intruding, peek(&ring->intruding), now_ns);
    raise_to(&losses->homeless, peek(&ring->homeless), now_ns);
    losses->looked_ns = now_ns;
}

static void date(uh_loss *loss, int64_t looked_ns, int64_t now_ns)
{
    if (loss->grew)
        loss->end_ns = now_ns;
    if (loss->events <= loss->told)
        loss->begin_ns = looked_ns;
}

void uh_losses_date(uh_losses *losses, int64_t now_ns)
{
    date(&losses->intruding, losses->looked_ns, now_ns);
    date(&losses->homeless, losses->looked_ns, now_ns);
}

static void write_gap(uh_loss *loss, uh_ledger *ledger, int64_t looked_ns)
{
    if (loss->events <= loss->told)
        return;
    uh_ledger_gap(ledger, (struct uh_gap_record){0, UH_GAP_DROPPED, loss->begin_ns, loss->end_ns,
                                                 (int64_t)(loss->events - loss->told)});
    loss->told = loss->events;
    loss->begin_ns = looked_ns;
}

static void tally_mishap(uh_losses *losses, uh_sites *sites, size_t slot)
{
    uint64_t word = peek(&sites->ring->mishaps[slot]);
    if (word <= losses->mishaps[slot])
        return;
    uint64_t more = (word - losses->mishaps[slot]) & ((UINT64_C(1) << UH_MISHAP_COUNT_BITS) - 1);
    uint32_t kind = word >> UH_MISHAP_COUNT_BITS & ((1U << UH_MISHAP_KIND_BITS) - 1);
    uint32_t id = (uint32_t)(word >> (UH_MISHAP_COUNT_BITS + UH_MISHAP_KIND_BITS));
    losses->mishaps[slot] = word;
    if ((kind == UH_TALLY_DROPPED || kind == UH_TALLY_NAMELESS) &&
        is_possible(more, losses->looked_ns) &&
        (id <= UH_OVERFLOW_SITE || uh_sites_know(sites, id)))
        uh_ledger_tally(sites->ledger, kind, id ? uh_sites_resolve(sites, id) : 0, (int64_t)more);
}

void uh_losses_write(uh_losses *losses, uh_sites *sites, bool last)
{
    write_gap(&losses->intruding, sites->ledger, losses->looked_ns);
    if (last)
        write_gap(&losses->homeless, sites->ledger, losses->looked_ns);
    for (size_t slot = 0; slot < UH_MISHAP_SLOTS; slot++)
        tally_mishap(losses, sites, slot);
}
