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

typedef struct frame {
    uint64_t place;
    uh_frame_rule rule;
} frame;

/* An entry keeps its owner for good. Threads that fill it in at once write the same, as the code is
 * on both their stacks. */
typedef struct entry {
    atomic_uintptr_t owner; /* a return address, or 0 */
    atomic_uintptr_t known; /* the same, while the rest is right; acquire and release, for that */
    _Atomic uh_frame_rule rule;
    _Atomic uint64_t place;
} entry;

/* The first is never used. */
alignas(64) static entry entries[ENTRIES];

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
        if (e == entries)
            continue;
        uintptr_t owner = e->owner;
        if ((!owner && atomic_compare_exchange_strong(&e->owner, &owner, address)) ||
            owner == address)
            return e;
    }
    return nullptr;
}

static inline bool knows(const entry *e, uintptr_t address)
{
    return atomic_load_explicit(&e->known, memory_order_acquire) == address;
}

static inline frame read_entry(entry *e)
{
    return (frame){atomic_load_explicit(&e->place, memory_order_relaxed),
                   atomic_load_explicit(&e->rule, memory_order_relaxed)};
}

UH_APART static frame look_up(uintptr_t address)
{
    bool remembers = unloading == 0;
    entry *e = remembers ? entry_for(address) : nullptr;
    if (e && knows(e, address))
        return read_entry(e);
    /* What follows a call may be another function. */
    uintptr_t call = address - 1;
    struct dl_find_object module;
    if (_dl_find_object((void *)call, &module) != 0)
        return (frame){UH_PLACE_UNKNOWN, {.kind = UH_FRAME_LAST}};
    uint32_t site = site_of(&module, remembers);
    frame f = {site ? uh_place(site, call - module.dlfo_link_map->l_addr) : UH_PLACE_UNKNOWN,
               uh_frame_rule_at(module.dlfo_eh_frame, call)};
    if (e && site) {
        atomic_store_explicit(&e->place, f.place, memory_order_relaxed);
        atomic_store_explicit(&e->rule, f.rule, memory_order_relaxed);
        atomic_store_explicit(&e->known, address, memory_order_release);
    }
    return f;
}

/* Relaxed: the end of the unloading publishes it. */
static void forget_all(void)
{
    for (entry *e = entries; e < entries + ENTRIES; e++) {
        if (e->owner)
            atomic_store_explicit(&e->known, 0, memory_order_relaxed);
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

/* ---- Walking by rules ---- */

typedef struct registers {
    uintptr_t address; /* 0 past the last frame */
    uintptr_t sp;
    uintptr_t fp;
    bool is_stuck; /* at a frame that takes a full unwinder */
} registers;

/* Those of the function that this is in. */
[[gnu::always_inline]] static inline registers own_registers(void)
{
#if defined(__x86_64__)
    registers r = {};
    __asm__ volatile("mov %%rbp, %0; mov %%rsp, %1; lea 0(%%rip), %2"
                     : "=r"(r.fp), "=r"(r.sp), "=r"(r.address));
    return r;
#else
    return (registers){.is_stuck = true};
#endif
}

/* Moves on to the caller, and returns the place that it leaves. A `mask` of 0 leads to the first
 * entry, which knows nothing. */
[[gnu::always_inline]] static inline uint64_t step(registers *r, size_t mask)
{
    entry *home = &entries[r->address & mask];
    frame f = UH_LIKELY(knows(home, r->address)) ? read_entry(home) : look_up(r->address);
    uintptr_t top = r->sp + (uintptr_t)f.rule.top;
    if (!UH_LIKELY(f.rule.kind == UH_FRAME_FROM_SP)) {
        top = r->fp + (uintptr_t)f.rule.top;
        if (f.rule.kind != UH_FRAME_FROM_FP || top <= r->sp) {
            *r = (registers){.is_stuck = f.rule.kind == UH_FRAME_ODD};
            return f.place;
        }
    }
    if (f.rule.saved_fp)
        r->fp = *(const uintptr_t *)(top + (uintptr_t)f.rule.saved_fp);
    r->address = ((const uintptr_t *)top)[-1];
    r->sp = top;
    return f.place;
}

static inline void add(uh_stack *stack, uint64_t *places, uint64_t place)
{
    places[stack->count++] = place;
    stack->hash = ((stack->hash << 29 | stack->hash >> 35) ^ place) * UH_GOLDEN_RATIO;
}

/* ---- Walking by libgcc ---- */

typedef struct walk {
    uintptr_t caller;
    uint64_t *places;
    uh_stack stack;
} walk;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *state)
{
    walk *w = state;
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (address && (w->stack.count > 0 || address == w->caller))
        add(&w->stack, w->places,
            w->stack.count < UH_STACK_CALLS ? look_up(address + (was_interrupted != 0)).place
                                            : UH_PLACE_DEEPER);
    return w->stack.count < UH_STACK_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* If that never gets to the caller, then the caller is all that is known. */
UH_APART static uh_stack walk_by_libgcc(uintptr_t caller, uint64_t *places)
{
    walk w = {.caller = caller, .places = places};
    _Unwind_Backtrace(visit, &w);
    if (w.stack.count == 0)
        add(&w.stack, places, look_up(caller).place);
    return w.stack;
}

uh_stack uh_take_stack(uintptr_t caller, uint64_t places[static UH_STACK_LIMIT])
{
    size_t mask = unloading == 0 ? ENTRIES - 1 : 0;
    registers r = own_registers();
    while (r.address && r.address != caller)
        step(&r, mask);
    uh_stack stack = {};
    while (r.address && stack.count < UH_STACK_CALLS)
        add(&stack, places, step(&r, mask));
    if (r.address)
        add(&stack, places, UH_PLACE_DEEPER);
    return r.is_stuck || stack.count == 0 ? walk_by_libgcc(caller, places) : stack;
}
