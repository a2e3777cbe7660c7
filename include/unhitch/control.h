/* Recording that a program runs by itself, and settings that can change meanwhile. Programs include
 * unhitch.h; docs/in-process.md is the manual.
 *
 *     uh_options options = {0};
 *     options.output = "run.unhitch";
 *     options.log_to_console = true;
 *     uh_start(&options);
 *     ...
 *     uh_stop();
 *
 * Any thread may call these. A signal handler may call only uh_pause and uh_resume. */
#ifndef UNHITCH_CONTROL_H
#define UNHITCH_CONTROL_H

#include "figures.h"

/* Zero is the default of each field. Texts are copied. */
typedef struct uh_options {
    /* A trace to write. If the name is taken, it gets a number. */
    const char *output;

    /* Where `unhitch attach`, `top` and `set` find the program: "PORT", which is on loopback, or
     * "ADDRESS:PORT". Port 0 is any free one. Any address but loopback needs a token. */
    const char *listen;
    const char *token;

    /* Keep what the functions of figures.h give, with up to so many zones for each thread. */
    bool figures;
    size_t kept_zones; /* 65,536 */

    /* Where the slow-tick log goes: standard error, a Chrome JSON file, a function, or several. */
    bool log_to_console;
    const char *log_file;
    void (*log)(void *context, const uh_log_entry *entry);

    /* With `output`, threads wait when they outrun the disk, unless this is set. */
    bool drop_when_full;

    /* Hears why uh_start failed, and of later trouble, such as a full disk. */
    void (*message)(void *context, const char *text);

    /* As realloc, and as free when `size` is 0. Several threads call it. */
    void *(*reallocate)(void *context, void *memory, size_t size);

    /* Makes one zstd frame, as ZSTD_compress does, and returns its size, or any number above
     * `capacity`. Without it, traces are not compressed. Several threads call it. */
    size_t (*compress)(void *context, void *out, size_t capacity, const void *in, size_t size);

    void
        *context; /* for all four functions, none of which may call uh_start, uh_stop or uh_flush */
} uh_options;

typedef enum uh_result {
    UH_OK,
    UH_ALREADY_STARTED,
    UH_CALLED_FROM_HOOK,
    UH_CANNOT_WRITE,
    UH_BAD_ADDRESS,
    UH_TOKEN_NEEDED,
    UH_CANNOT_LISTEN,
    UH_NO_RESOURCES /* memory, threads, or room for another setting */
} uh_result;

typedef struct uh_status {
    bool recording; /* someone takes the events: a collector, a file, the figures or a peer */
    bool paused;
    const char *output;  /* the path of the trace, or NULL; it lasts until uh_stop */
    int port;            /* that is listened on, or 0 */
    int peers;           /* that are attached there */
    int64_t lost_events; /* that threads have dropped, ever */
} uh_status;

#ifndef UNHITCH_DISABLE
#ifdef __cplusplus
extern "C" {
#endif

/* Starts all that the options ask for, or else nothing. It goes on beside `unhitch record`. What
 * the environment has started stays, in place of the same thing in the options. */
UH_API uh_result uh_start(const uh_options *options);

/* Finishes the files, and ends the recorder's threads. Exit does the same. Returns UH_CANNOT_WRITE
 * if a file could not be written to its end. */
UH_API uh_result uh_stop(void);

/* Returns once all that was recorded before is in the file, the figures and the log. */
UH_API void uh_flush(void);

/* While paused, nothing begins. A zone that began before still gets its true end. */
UH_API void uh_pause(void);
UH_API void uh_resume(void);

UH_API uh_status uh_get_status(void);
UH_API const char *uh_result_text(uh_result result);

/* Settings hold for the process, from any time on and across stops. A negative number restores the
 * default. Only the first 63 bytes of a name count. */

/* Switches the zones of a category on, as they are by default, or off. */
UH_API uh_result uh_set_category(const char *category, bool on);

/* Overrides the budget that the frames of a name are marked with. */
UH_API uh_result uh_set_budget(const char *frame, double budget_ms);

/* Whether frames over their budget are logged, as they are by default if there is a log. */
UH_API void uh_set_log_over_budget(bool on);

/* Logs every so many frames of each thread; by default 0, which is none. */
UH_API void uh_set_log_every(int64_t frames);

/* The least time between two entries of a thread; by default 1,000 ms. A frame that is over its
 * budget and twice as long as the last that was logged need not wait. */
UH_API void uh_set_log_interval(double interval_ms);

/* Shorter zones are left out of a logged tree; by default 0.01 ms. */
UH_API void uh_set_min_duration(double duration_ms);

/* Logs the frame that each thread is in, or else its next. */
UH_API void uh_log_frame(void);

#define uh_start(...) (UH_LINKED_, uh_start(__VA_ARGS__))
#define uh_get_status() (UH_LINKED_, uh_get_status())

#ifdef __cplusplus
}
#endif
#endif
#endif
