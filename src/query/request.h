/* What a query is asked: the parameters that queries share, and their reading from text. */
#ifndef UH_QUERY_REQUEST_H
#define UH_QUERY_REQUEST_H

#include "format/walker.h"
#include "reader/trace.h"

/* Its texts are borrowed from whoever set them. */
typedef struct uh_request {
    uh_window window;
    const char *const *threads; /* names or ids; ends in NULL, or is NULL */
    const char *const *tracks;  /* numbers, likewise. With neither, all are meant. */
    bool gpu;
    bool async;
    const char *frame;   /* NULL for the marked frames */
    int64_t frame_depth; /* -1 for any */
    int64_t budget_ns;   /* -1 for each frame's own */
    int64_t top;         /* -1 if not given */
    const char *sort;    /* NULL for the query's own order */
    const char *by;
    const char *heap;  /* NULL for all */
    const char *table; /* the key of the rows that CSV is to hold, or NULL */
    bool verify;
    bool per_heap;              /* CSV has a line for each heap of a row */
    bool bookmarks;             /* and no other messages */
    bool exclusive;             /* durations are exclusive times */
    const char *timer;          /* NULL if not given */
    const char *match;          /* a regular expression for names or texts, or NULL */
    const char *const *where;   /* conditions on metadata; ends in NULL, or is NULL */
    const char *counter;        /* NULL if not given */
    const char *flow;           /* likewise */
    const char *id;             /* of a flow, likewise */
    const char *const *filters; /* on allocations; these four end in NULL, or are NULL */
    const char *const *series;
    const char *const *callers;
    const char *const *callees;
    bool zones;        /* stand in for call stacks */
    bool peak;         /* is among a chart's times */
    int64_t longer_ns; /* -1 if not given, as are all that follow */
    int64_t shorter_ns;
    int64_t index; /* of a frame */
    int64_t depth; /* how many levels to take */
    int64_t first_depth;
    int64_t width; /* in pixels */
    int64_t first; /* of some frames */
    int64_t count;
    int64_t lane;
    int64_t at_ns;
} uh_request;

typedef enum uh_parameter_type {
    UH_PARAMETER_FLAG,
    UH_PARAMETER_COUNT,
    UH_PARAMETER_INTEGER,      /* may be negative */
    UH_PARAMETER_TIME,         /* with a unit */
    UH_PARAMETER_MILLISECONDS, /* or with a unit */
    UH_PARAMETER_TEXT,
    UH_PARAMETER_TEXTS, /* may be given several times */
} uh_parameter_type;

typedef struct uh_parameter {
    const char *name;
    const char *placeholder;
    const char *help;
    uh_parameter_type type;
    size_t offset; /* in uh_request */
} uh_parameter;

extern const uh_parameter uh_parameter_from, uh_parameter_to, uh_parameter_thread,
    uh_parameter_track, uh_parameter_gpu, uh_parameter_async, uh_parameter_table,
    uh_parameter_frame, uh_parameter_frame_depth, uh_parameter_budget, uh_parameter_top,
    uh_parameter_timer, uh_parameter_width;

uh_request uh_request_default(void);

/* Sets a parameter from the values given for it, which end in NULL and must outlive the request. */
bool uh_request_set(uh_request *request, const uh_parameter *parameter, const char *const *values,
                    GError **error);

static inline bool uh_request_names_tracks(const uh_request *request)
{
    return request->threads || request->tracks;
}

/* The pixels to draw for. Returns 0 if the request's width is out of range. */
int64_t uh_request_width(const uh_request *request, GError **error);

/* The window, which without `--to` ends just after the trace, as an instant may be at its end. */
uh_window uh_request_extent(const uh_request *request, const uh_trace *trace);

/* Says, by id, which tracks the request is about. The caller frees it. Returns NULL if the request
 * names a thread or a time that the trace does not have. */
bool *uh_request_tracks(const uh_request *request, const uh_trace *trace, GError **error);

/* The trace's own text for the name of a zone. If no zone has it, an error offers the nearest. */
const char *uh_zone_named(const uh_trace *trace, const char *name, GError **error);

/* Sets an error that there is no `what` of that name, and lists the likeliest of `names`. */
void uh_set_unknown_name(GError **error, const char *what, const char *name, GPtrArray *names);

#endif
