/* unhitch: a frame profiler. This header is all that a profiled program needs.
 *
 *     while (running) {
 *         UH_FRAME("main", 16.6);              // a frame with a budget of 16.6 ms
 *         { UH_ZONE("physics"); step(); }      // a zone to the end of the scope
 *         UH_BEGIN("cull"); cull();
 *         UH_NEXT("draw"); draw();
 *         UH_END();
 *         UH_COUNTER("entities", count);
 *     }
 *
 * Link with libunhitch, and run the program under `unhitch record`, or with UNHITCH_OUTPUT=FILE in
 * its environment. With neither, the recorder is off: it starts no thread and opens nothing.
 * Define UNHITCH_DISABLE to compile it all out; arguments are then not evaluated.
 *
 * Any thread may use any of this at any time, also before and after main. Names in macros are UTF-8
 * constants, such as literals or __func__. All text is copied, up to 4,095 bytes of it.
 * docs/recording.md is the manual. */
#ifndef UNHITCH_H
#define UNHITCH_H

#if defined(__GNUC__)
#define UH_API __attribute__((visibility("default")))
#define UH_PRINTF_ __attribute__((format(printf, 1, 2)))
#else
#define UH_API
#define UH_PRINTF_
#endif

#ifndef UNHITCH_DISABLE

/* A zone from here to the end of the scope. Needs C++, or C with GCC or Clang. */
#define UH_ZONE(name) UH_SCOPE_(UH_UNIQUE_, name, uh_edge_(&uh_site_, UH_EDGE_BEGIN))

/* A frame from here to the end of the scope, with a budget in milliseconds, or 0 for none. The
 * budget may change from frame to frame. Needs C++, or C with GCC or Clang. */
#define UH_FRAME(name, budget_ms)                                                                  \
    UH_SCOPE_(UH_UNIQUE_, name, uh_frame_begin(&uh_site_, (budget_ms)))

/* Ends this thread's frame of that name, if there is one, and begins the next. */
#define UH_FRAME_MARK(name, budget_ms) UH_AT_SITE_(name, uh_frame_mark(&uh_site_, (budget_ms)))

/* Begins a zone that UH_NEXT or UH_END ends, on the same thread. */
#define UH_BEGIN(name) UH_AT_SITE_(name, uh_edge_(&uh_site_, UH_EDGE_BEGIN))

/* Ends the innermost zone and begins another, for one reading of the clock. */
#define UH_NEXT(name) UH_AT_SITE_(name, uh_edge_(&uh_site_, UH_EDGE_NEXT))

/* Ends the innermost zone. */
#define UH_END() UH_AT_SITE_("UH_END", uh_edge_(&uh_site_, UH_EDGE_END))

/* Records the present value of a named number. */
#define UH_COUNTER(name, value) UH_AT_SITE_(name, uh_counter(&uh_site_, UH_CAST_(double, value)))

/* Attach a value to the innermost open zone, under a constant key. NULL text attaches nothing. */
#define UH_META_INT(key, value) UH_AT_SITE_(key, uh_meta_int(&uh_site_, UH_CAST_(int64_t, value)))
#define UH_META_FLOAT(key, value)                                                                  \
    UH_AT_SITE_(key, uh_meta_float(&uh_site_, UH_CAST_(double, value)))
#define UH_META_TEXT(key, text) UH_AT_SITE_(key, uh_meta_text(&uh_site_, (text)))

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Records a line of text at this moment, in the innermost open zone. NULL records nothing. */
UH_API void uh_message(const char *text);
UH_API void uh_messagef(const char *format, ...) UH_PRINTF_;

/* The same, for the few moments that one will want to find again, such as the start of a level. */
UH_API void uh_bookmark(const char *text);

/* Names the calling thread. A thread that is not named has the name that the OS knows it by. */
UH_API void uh_thread_name(const char *name);

/* Labels the trace, say with a level or a device. A later value for a key replaces the earlier. */
UH_API void uh_label(const char *key, const char *value);

/* ---- What the macros expand to. Programs need nothing below this line. ---- */

/* A place in the source. It has static storage, and `id` starts as 0. */
typedef struct uh_site {
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t id;
} uh_site;

typedef enum uh_edge_kind {
    UH_EDGE_BEGIN = 1,
    UH_EDGE_CLOSE = 2, /* ends the zone of this very site, and any left open inside it */
    UH_EDGE_END = 3,
    UH_EDGE_NEXT = 4
} uh_edge_kind;

UH_API void uh_edge_at(uh_site *site, uh_edge_kind kind);
UH_API void uh_frame_begin(uh_site *site, double budget_ms);
UH_API void uh_frame_mark(uh_site *site, double budget_ms);
UH_API void uh_counter(uh_site *site, double value);
UH_API void uh_meta_int(uh_site *key, int64_t value);
UH_API void uh_meta_float(uh_site *key, double value);
UH_API void uh_meta_text(uh_site *key, const char *text);

#ifdef __cplusplus
#define UH_CAST_(type, value) static_cast<type>(value)
#else
#define UH_CAST_(type, value) ((type)(value))
#endif

/* An event is one word: ticks since its block's base, then the site's id, then the kind. */
enum {
    UH_EVENT_KIND_BITS = 3,
    UH_EVENT_TICK_BITS = 40,
    UH_EVENT_TICK_SHIFT = 24
};

/* A thread's place in its block of the ring. The thread only ever stores to the ring, so a stray
 * write there cannot send it astray. */
typedef struct uh_thread_cursor {
    uint64_t *block; /* its first word is where `commit` is published */
    uint64_t commit; /* the block's stamp above the index of the next free word */
    uint64_t limit;  /* the value of `commit` at which the block is full */
    uint64_t base;   /* the ticks from which the block's events count */
    uint32_t state;  /* the inlined path runs only when this is UH_CURSOR_READY */
} uh_thread_cursor;

enum {
    UH_CURSOR_CLOSED,
    UH_CURSOR_READY,
    UH_CURSOR_BUSY
};

#if defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
#define UH_HAS_CYCLE_COUNTER 1

/* Deliberately unfenced: a fence would double the cost, to place an edge a few cycles better. */
static inline __attribute__((always_inline)) uint64_t uh_cycle_counter_(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Zero once it is known that nothing is being recorded. */
UH_API extern int uh_active_;
UH_API extern __thread uh_thread_cursor uh_cursor_ __attribute__((tls_model("initial-exec")));

/* Returns 0 if the event needs the library's help. */
static inline __attribute__((always_inline)) int uh_try_edge_(uint32_t id, uh_edge_kind kind)
{
    uh_thread_cursor *cursor = &uh_cursor_;
    if (__builtin_expect(!id || cursor->state != UH_CURSOR_READY, 0))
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
        cursor->state = UH_CURSOR_READY;
        return fits;
    }
}

static inline __attribute__((always_inline)) void uh_edge_(uh_site *site, uh_edge_kind kind)
{
    /* Relaxed, as the flag guards no data. Acquire, so that whoever sees this thread's event can
     * also see the site's text, which another thread may have published. */
    if (__atomic_load_n(&uh_active_, __ATOMIC_RELAXED) &&
        !uh_try_edge_(__atomic_load_n(&site->id, __ATOMIC_ACQUIRE), kind))
        uh_edge_at(site, kind);
}

#else
#define uh_edge_ uh_edge_at
#endif

#ifdef __cplusplus
}

extern "C++" {

/* A static variable of an inline function would be one for the whole process, though each copy of
 * the recorder gives ids of its own, and would keep its plugin from being unloaded. This one is
 * private to its translation unit. */
template <class Place> static inline uh_site &uh_site_of_()
{
    static uh_site site = Place::site();
    return site;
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
            uh_edge_(site_, UH_EDGE_CLOSE);
    }

    void will_close(uh_site *site)
    {
        site_ = site;
    }

  private:
    uh_site *site_ = nullptr;
};
}

/* The constant keeps out a name that is only known at run time, which C refuses by itself. */
#define UH_SITE_(name)                                                                             \
    constexpr const char *uh_name_ = name;                                                         \
    struct uh_place_ {                                                                             \
        static constexpr uh_site site()                                                            \
        {                                                                                          \
            return {uh_name_, __FILE__, __LINE__, 0};                                              \
        }                                                                                          \
    };                                                                                             \
    uh_site &uh_site_ = uh_site_of_<uh_place_>()

#define UH_SCOPE_(closer, name, begin)                                                             \
    uh_closer_ closer;                                                                             \
    UH_AT_SITE_(name, (begin, (closer).will_close(&uh_site_)))

#else

#define UH_SITE_(name) static uh_site uh_site_ = {name, __FILE__, __LINE__, 0}

#define UH_SCOPE_(closer, name, begin)                                                             \
    uh_site *const closer __attribute__((cleanup(uh_close_), unused)) = __extension__({            \
        UH_SITE_(name);                                                                            \
        begin;                                                                                     \
        &uh_site_;                                                                                 \
    })

static inline void uh_close_(uh_site *const *site)
{
    uh_edge_(*site, UH_EDGE_CLOSE);
}

#endif

#define UH_PASTE_(a, b) a##b
#define UH_JOIN_(a, b) UH_PASTE_(a, b)

/* Only for automatic variables, since the count differs between translation units. */
#define UH_UNIQUE_ UH_JOIN_(uh_scope_, __COUNTER__)

#define UH_AT_SITE_(name, call)                                                                    \
    do {                                                                                           \
        UH_SITE_(name);                                                                            \
        call;                                                                                      \
    } while (0)

#else /* UNHITCH_DISABLE */

static inline UH_PRINTF_ void uh_check_format_(const char *format, ...)
{
    (void)format;
}

/* The arguments count as used, whatever their types, so that disabling brings no warnings. */
#define UH_IGNORE_(argument) ((void)(0 ? ((void)(argument), 0) : 0))
#define UH_ZONE(name) UH_IGNORE_(name)
#define UH_FRAME(name, budget_ms) (UH_IGNORE_(name), UH_IGNORE_(budget_ms))
#define UH_FRAME_MARK(name, budget_ms) (UH_IGNORE_(name), UH_IGNORE_(budget_ms))
#define UH_BEGIN(name) UH_IGNORE_(name)
#define UH_NEXT(name) UH_IGNORE_(name)
#define UH_END() ((void)0)
#define UH_COUNTER(name, value) (UH_IGNORE_(name), UH_IGNORE_(value))
#define UH_META_INT(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define UH_META_FLOAT(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define UH_META_TEXT(key, text) (UH_IGNORE_(key), UH_IGNORE_(text))
#define uh_message(text) UH_IGNORE_(text)
#define uh_messagef(...) UH_IGNORE_(uh_check_format_(__VA_ARGS__))
#define uh_bookmark(text) UH_IGNORE_(text)
#define uh_thread_name(name) UH_IGNORE_(name)
#define uh_label(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))

#endif
#endif
