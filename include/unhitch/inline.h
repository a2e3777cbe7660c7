/* What the macros of unhitch.h expand to. Programs need nothing in here. */
#ifndef UNHITCH_INLINE_H
#define UNHITCH_INLINE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum uh_edge_kind {
    UH_EDGE_BEGIN = 1,
    UH_EDGE_CLOSE = 2, /* ends the zone of this very site, and any left open inside it */
    UH_EDGE_END = 3,
    UH_EDGE_NEXT = 4
} uh_edge_kind;

UH_API void uh_edge_at(uh_site *site, uh_edge_kind kind);

/* An event is one word: ticks since its block's base, then the site's id, then the kind. */
enum {
    UH_EVENT_KIND_BITS = 3,
    UH_EVENT_TICK_BITS = 40,
    UH_EVENT_TICK_SHIFT = 24
};

/* A thread's place in its block of the ring. Nothing in the ring says where the thread writes, so a
 * stray write there cannot send it astray. */
typedef struct uh_thread_cursor {
    uint32_t state;           /* the inlined path runs only when this is the gate's */
    uint64_t *block;          /* its first word is where `commit` is published */
    uint64_t commit;          /* the block's stamp above the index of the next free word */
    uint64_t limit;           /* the value of `commit` at which the block is full */
    uint64_t base;            /* the ticks from which the block's events count */
    const uint64_t *settings; /* by a site's `setting`: not 0 if its category may be off */
} uh_thread_cursor;

enum {
    UH_CURSOR_CLOSED,
    UH_CURSOR_BUSY
};

#if defined(__GNUC__) && defined(__linux__) && defined(__LP64__) &&                                \
    (defined(__x86_64__) || defined(__aarch64__))
#define UH_INLINES_EVENTS 1
#define UH_INLINE_ static inline __attribute__((always_inline))

/* Deliberately unfenced: a fence would double the cost, to place an edge a few cycles better. */
UH_INLINE_ uint64_t uh_cycle_counter_(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Volatile, as a compiler would keep the address of a thread-local variable across a call, after
 * which a fiber may be on another thread. */
UH_INLINE_ char *uh_thread_pointer_(void)
{
    char *pointer;
#if defined(__x86_64__)
    __asm__ __volatile__("{mov %%fs:0, %0|mov %0, qword ptr fs:[0]}" : "=r"(pointer));
#else
    __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

/* Returns 0 if the event needs the library's help. */
UH_INLINE_ int uh_try_edge_(uint64_t gate, const uh_site *site, uh_edge_kind kind, int switchable)
{
    void *address = uh_thread_pointer_() + (UH_CAST_(int64_t, gate) >> 32);
    uh_thread_cursor *cursor = UH_CAST_(uh_thread_cursor *, address);
    /* Acquire, so that whoever sees this thread's event can also see the site's text, which another
     * thread may have published. The rest is relaxed, as it guards no data. */
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!id || cursor->state != UH_CAST_(uint32_t, gate), 0))
        return 0;
    if (switchable &&
        __atomic_load_n(cursor->settings + __atomic_load_n(&site->setting, __ATOMIC_RELAXED),
                        __ATOMIC_RELAXED))
        return 0;

    /* A signal handler that interrupts the next lines must find the cursor busy and keep off it.
     * The fences bind only the compiler. */
    cursor->state = UH_CURSOR_BUSY;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    {
        uint64_t ticks = uh_cycle_counter_() - cursor->base;
        uint64_t commit = cursor->commit;
        int fits = commit < cursor->limit && ticks >> UH_EVENT_TICK_BITS == 0;
        if (__builtin_expect(fits, 1)) {
            uint64_t *block = cursor->block;
            block[UH_CAST_(uint32_t, commit)] =
                ticks << UH_EVENT_TICK_SHIFT |
                (id << UH_EVENT_KIND_BITS | UH_CAST_(uint32_t, kind));
            cursor->commit = commit + 1;
            /* Release: the drain that sees the new commit also sees the event. */
            __atomic_store_n(block, commit + 1, __ATOMIC_RELEASE);
        }
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        cursor->state = UH_CAST_(uint32_t, gate);
        return fits;
    }
}

UH_INLINE_ uh_site *uh_edge_(uh_site *site, uh_edge_kind kind, int switchable)
{
    uint64_t gate = __atomic_load_n(&uh_gate_, __ATOMIC_RELAXED);
    if (gate && !uh_try_edge_(gate, site, kind, switchable))
        uh_edge_at(site, kind);
    return site;
}

#else
#define UH_INLINE_ static inline

UH_INLINE_ uh_site *uh_edge_(uh_site *site, uh_edge_kind kind, int switchable)
{
    (void)switchable;
    UH_LINKED_;
    uh_edge_at(site, kind);
    return site;
}

#endif

#define uh_begin_(site) uh_edge_((site), UH_EDGE_BEGIN, 0)
#define UH_BY_NAME_(find, text, size) uh_begin_(find(&uh_site_, (text), (size)))
#define UH_UNNAMED_ "(run-time name)"

#ifdef __cplusplus
}

extern "C++" {

/* A static variable of an inline function would be one for the whole process, and would keep its
 * plugin from being unloaded. This one is private to its translation unit. */
template <class Place> static inline uh_site &uh_site_of_()
{
    static uh_site site = Place::site();
    return site;
}

static inline uint64_t uh_address_(const volatile void *address)
{
    return reinterpret_cast<uintptr_t>(address);
}

static inline uint64_t uh_address_(uint64_t address)
{
    return address;
}

class uh_closer_
{
  public:
    uh_closer_() = default;
    uh_closer_(const uh_closer_ &) = delete;
    uh_closer_ &operator=(const uh_closer_ &) = delete;
    ~uh_closer_()
    {
        if (site_)
            uh_edge_(site_, UH_EDGE_CLOSE, 0);
    }

    void will_close(uh_site *site)
    {
        site_ = site;
    }

  private:
    uh_site *site_ = nullptr;
};
}

#define UH_ADDRESS_(address) uh_address_(address)

/* The constants keep out a name that is only known at run time, which C refuses by itself. */
#define UH_SITE_(category, name)                                                                   \
    constexpr const char *uh_name_ = name;                                                         \
    constexpr const char *uh_category_ = category;                                                 \
    struct uh_place_ {                                                                             \
        static constexpr uh_site site()                                                            \
        {                                                                                          \
            return {uh_name_, __FILE__, uh_category_, __LINE__, 0, 0, 0};                          \
        }                                                                                          \
    };                                                                                             \
    uh_site &uh_site_ = uh_site_of_<uh_place_>()

/* In these two, `begin` gives the site to close. */
#define UH_CLOSING_(closer, begin)                                                                 \
    uh_closer_ closer;                                                                             \
    (closer).will_close(begin)

#define UH_SCOPE_AS_(closer, category, name, begin)                                                \
    uh_closer_ closer;                                                                             \
    do {                                                                                           \
        UH_SITE_(category, name);                                                                  \
        (closer).will_close(begin);                                                                \
    } while (0)

#else

#define UH_ADDRESS_(address) ((uint64_t)(uintptr_t)(address))

#define UH_SITE_(category, name)                                                                   \
    static uh_site uh_site_ = {name, __FILE__, category, __LINE__, 0, 0, 0}

#define UH_CLOSING_(closer, begin)                                                                 \
    uh_site *const closer __attribute__((cleanup(uh_close_), unused)) = begin

#define UH_SCOPE_AS_(closer, category, name, begin)                                                \
    UH_CLOSING_(closer, __extension__({                                                            \
                    UH_SITE_(category, name);                                                      \
                    begin;                                                                         \
                }))

static inline void uh_close_(uh_site *const *site)
{
    uh_edge_(*site, UH_EDGE_CLOSE, 0);
}

#endif

#define UH_PASTE_(a, b) a##b
#define UH_JOIN_(a, b) UH_PASTE_(a, b)

/* Every compiler has __COUNTER__, but a pedantic Clang warns of it. */
#if defined(__clang__) && __clang_major__ >= 22
#define UH_HUSH_                                                                                   \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")
#define UH_UNHUSH_ _Pragma("clang diagnostic pop")
#else
#define UH_HUSH_
#define UH_UNHUSH_
#endif

/* Only for automatic variables, since the count differs between translation units. */
#define UH_UNIQUE_ UH_JOIN_(uh_scope_, __COUNTER__)

#define UH_SCOPE_(category, name, begin)                                                           \
    UH_HUSH_ UH_SCOPE_AS_(UH_UNIQUE_, category, name, begin) UH_UNHUSH_
#define UH_SCOPE_AT_(begin) UH_HUSH_ UH_CLOSING_(UH_UNIQUE_, begin) UH_UNHUSH_

#define UH_AT_SITE_(category, name, call)                                                          \
    do {                                                                                           \
        UH_SITE_(category, name);                                                                  \
        UH_LINKED_;                                                                                \
        call;                                                                                      \
    } while (0)

#endif
