/* What is known of each return address is kept in one table, so that a frame costs two loads.
 *
 * libunwind has a table much like it, but keeps its rules after a library is unloaded, opens a pipe
 * that it goes on using if the program closes it, and would take over the program's exceptions. */
#include "preload/stack.h"

#include "format/ring.h"
#include "preload/frame_rule.h"
#include "preload/module_name.h"
#include "preload/next.h"

#include <errno.h>
#include <link.h>
#include <unwind.h>

constexpr size_t ENTRIES = 1 << 17;
constexpr size_t PROBES = 8;
constexpr size_t MODULES = 1024;
constexpr size_t OWN_FRAMES = 16; /* at most, of the interposer and the C++ library */

typedef struct frame {
    uint64_t place;
    uh_frame_rule rule;
} frame;

/* An entry keeps its address for good. Threads that fill it in at once write the same, as the code
 * is on both their stacks. Acquire and release: a known rule publishes the place. */
typedef struct entry {
    atomic_uintptr_t address;
    _Atomic uh_frame_rule rule;
    _Atomic uint64_t place;
} entry;

static entry entries[ENTRIES];

/* A module's first page, above the id of its site; or 0. */
static _Atomic uint64_t modules[MODULES];

/* While any thread is in dlclose, both tables may speak of code that is gone. */
static atomic_uint unloading;

/* ---- What is known ---- */

static uint32_t site_of(const struct dl_find_object *module, bool remembers)
{
    uint64_t page = (uintptr_t)module->dlfo_map_start >> 12;
    size_t slot = uh_mix(page) % MODULES;
    uint64_t known = modules[slot];
    if (remembers && known >> UH_RING_SITE_BITS == page)
        return (uint32_t)known & ((1U << UH_RING_SITE_BITS) - 1);
    int saved_errno = errno;
    uint32_t site = uh_module_site(module);
    errno = saved_errno;
    if (remembers && site)
        modules[slot] = page << UH_RING_SITE_BITS | site;
    return site;
}

/* The entry that is or has now become an address's, or NULL if there is no room. */
static entry *entry_for(uintptr_t address)
{
    for (size_t probe = 0; probe < PROBES; probe++) {
        entry *e = &entries[(address + probe) % ENTRIES];
        uintptr_t owner = e->address;
        if ((!owner && atomic_compare_exchange_strong(&e->address, &owner, address)) ||
            owner == address)
            return e;
    }
    return nullptr;
}

static inline frame read_entry(entry *e)
{
    uh_frame_rule rule = atomic_load_explicit(&e->rule, memory_order_acquire);
    return (frame){atomic_load_explicit(&e->place, memory_order_relaxed), rule};
}

[[gnu::noinline]] static frame learn(uintptr_t address, bool remembers)
{
    entry *e = remembers ? entry_for(address) : nullptr;
    frame f = e ? read_entry(e) : (frame){};
    if (f.rule.kind != UH_FRAME_UNKNOWN)
        return f;
    /* What follows a call may be another function. */
    uintptr_t call = address - 1;
    struct dl_find_object module;
    if (_dl_find_object((void *)call, &module) != 0)
        return (frame){UH_PLACE_UNKNOWN, {.kind = UH_FRAME_LAST}};
    uint32_t site = site_of(&module, remembers);
    f.place = site ? uh_place(site, call - module.dlfo_link_map->l_addr) : UH_PLACE_UNKNOWN;
    f.rule = uh_frame_rule_at(module.dlfo_eh_frame, call);
    if (e && site) {
        atomic_store_explicit(&e->place, f.place, memory_order_relaxed);
        atomic_store_explicit(&e->rule, f.rule, memory_order_release);
    }
    return f;
}

static inline frame frame_at(uintptr_t address, bool remembers)
{
    entry *e = &entries[address % ENTRIES];
    bool is_home = atomic_load_explicit(&e->address, memory_order_relaxed) == address;
    frame f = read_entry(e);
    return UH_LIKELY(is_home && f.rule.kind != UH_FRAME_UNKNOWN && remembers)
               ? f
               : learn(address, remembers);
}

/* Relaxed: the end of the unloading publishes it. */
static void forget_all(void)
{
    for (entry *e = entries; e < entries + ENTRIES; e++) {
        if (e->address)
            atomic_store_explicit(&e->rule, (uh_frame_rule){}, memory_order_relaxed);
    }
    for (size_t slot = 0; slot < MODULES; slot++)
        atomic_store_explicit(&modules[slot], 0, memory_order_relaxed);
}

static int count_unloaded(struct dl_phdr_info *module, size_t, void *count)
{
    *(unsigned long long *)count = module->dlpi_subs;
    return 1;
}

UH_INTERPOSED int dlclose(void *handle)
{
    int (*next)(void *) = (int (*)(void *))uh_find_function(RTLD_NEXT, "dlclose");
    unsigned long long before;
    unsigned long long after;
    unloading++;
    dl_iterate_phdr(count_unloaded, &before);
    int result = next(handle);
    dl_iterate_phdr(count_unloaded, &after);
    if (after != before)
        forget_all();
    unloading--;
    return result;
}

/* ---- Walking ---- */

typedef struct walk {
    uintptr_t caller; /* 0 once it has been reached */
    bool remembers;
    uint64_t *places;
    uh_stack stack;
    size_t skipped;
} walk;

/* Returns whether to go on. */
static inline bool visit(walk *w, uintptr_t address, uint64_t place)
{
    if (w->caller && w->caller != address)
        return ++w->skipped < OWN_FRAMES;
    w->caller = 0;
    place = w->stack.count < UH_STACK_CALLS ? place : UH_PLACE_DEEPER;
    w->places[w->stack.count] = place;
    w->stack.hash = (w->stack.hash ^ w->stack.hash >> 32 ^ place) * UH_GOLDEN_RATIO;
    return ++w->stack.count < UH_STACK_LIMIT;
}

/* Returns false if it meets a frame that it cannot leave. */
static inline bool walk_by_rules([[maybe_unused]] walk *w)
{
#if defined(__x86_64__)
    uintptr_t fp;
    uintptr_t sp;
    uintptr_t address;
    __asm__ volatile("mov %%rbp, %0; mov %%rsp, %1; lea 0(%%rip), %2"
                     : "=r"(fp), "=r"(sp), "=r"(address));
    while (address) {
        frame f = frame_at(address, w->remembers);
        if (!visit(w, address, f.place) || f.rule.kind >= UH_FRAME_LAST)
            return f.rule.kind != UH_FRAME_ODD;
        uintptr_t top = (f.rule.kind == UH_FRAME_FROM_FP ? fp : sp) + (uintptr_t)f.rule.top;
        if (top <= sp)
            break;
        if (f.rule.saved_fp)
            fp = *(const uintptr_t *)(top + (uintptr_t)f.rule.saved_fp);
        address = ((const uintptr_t *)top)[-1];
        sp = top;
    }
    return true;
#else
    return false;
#endif
}

static _Unwind_Reason_Code visit_context(struct _Unwind_Context *context, void *state)
{
    walk *w = state;
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    bool goes_on = address && visit(w, address,
                                    frame_at(address + (was_interrupted != 0), w->remembers).place);
    return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
}

[[gnu::noinline]] static uh_stack walk_by_libgcc(walk w)
{
    _Unwind_Backtrace(visit_context, &w);
    return w.stack;
}

uh_stack uh_take_stack(uintptr_t caller, uint64_t places[static UH_STACK_LIMIT])
{
    bool remembers = unloading == 0;
    walk w = {.caller = caller, .remembers = remembers, .places = places};
    if (!walk_by_rules(&w))
        return walk_by_libgcc((walk){.caller = caller, .remembers = remembers, .places = places});
    /* Without rules for the frames in between, the caller is all that is known. */
    if (w.caller)
        visit(&w, caller, frame_at(caller, remembers).place);
    return w.stack;
}
