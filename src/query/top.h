/* The query behind `top`: a window's frames, and each thread's timers by the frame. */
#ifndef UH_QUERY_TOP_H
#define UH_QUERY_TOP_H

#include "query/query.h"

enum {
    UH_TOP_BARS = 120
};

/* The frames of the largest series that end in the window. */
typedef struct uh_top_frames {
    const char *name; /* NULL if there are none */
    const char *thread;
    int64_t count;
    int64_t mean_ns;
    int64_t max_ns;
    int64_t budget_ns; /* of the last; this and the next are UH_ABSENT if that has none */
    int64_t over_budget;

    /* In order, each the longest of as many frames as it takes. */
    int64_t bars_ns[UH_TOP_BARS];
    size_t bar_count;
} uh_top_frames;

typedef struct uh_top_share {
    double calls;
    int64_t incl_ns;
    int64_t excl_ns;
} uh_top_share;

/* One timer on the threads of one name. */
typedef struct uh_top_timer {
    const char *thread;
    const char *name;
    int64_t count;
    uh_top_share each; /* frame or, if there are none, second */
    int64_t mean_ns;
    int64_t max_ns;
} uh_top_timer;

typedef struct uh_top {
    const char *program; /* or NULL */
    uh_window window;    /* of the timers, which is from one frame's end to another's */
    const char *per;     /* "frame" or "second" */
    uh_top_frames frames;
    uh_rows timers; /* uh_top_timer, by thread */
} uh_top;

/* What its request can sort by, with the default first. It ends in NULL. */
extern const char *const uh_top_orders[];

/* Its answer is a uh_top. */
extern const uh_query uh_query_top;

/* The index in uh_top_orders that a request asks for, or -1. */
int uh_top_order(const uh_request *request, GError **error);

#endif
