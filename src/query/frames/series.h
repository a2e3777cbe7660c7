/* Finding the frames of a trace, and choosing the series that a report is about. */
#ifndef UH_QUERY_FRAMES_SERIES_H
#define UH_QUERY_FRAMES_SERIES_H

#include "query/query.h"
#include "reader/scan.h"

typedef struct uh_frame {
    int64_t number;
    int64_t start_ns;
    int64_t duration_ns;
    int64_t budget_ns; /* UH_ABSENT if it has none */
    uint32_t track;    /* the lane that it is on */
    unsigned depth : 24;
    bool open; /* its end was not recorded, so it lasted at least this long */
} uh_frame;

/* Frames whose numbers follow each other. Zeroed, it is empty. */
typedef struct uh_stretch {
    int64_t first;
    int64_t count;
    int64_t from_ns; /* the earliest start */
    int64_t to_ns;   /* the latest end */
    int64_t total_ns;
    int64_t over_budget; /* of those that are finished */
    uh_frame longest;    /* the first of them */
} uh_stretch;

/* One frame name on one track. */
typedef struct uh_series_name {
    const char *name;
    const char *track;
    const char *track_id;
    int64_t track_number;
    int64_t frames;
} uh_series_name;

extern const uh_field uh_series_fields[];

/* Those of any query about a series. */
#define UH_SERIES_PARAMETERS                                                                       \
    &uh_parameter_frame, &uh_parameter_frame_depth, &uh_parameter_budget, &uh_parameter_from,      \
        &uh_parameter_to, &uh_parameter_thread, &uh_parameter_track, &uh_parameter_gpu,            \
        &uh_parameter_async, &uh_parameter_top

typedef struct uh_frame_pages uh_frame_pages;

/* The report owns all of it. */
typedef struct uh_series {
    uh_series_name name;
    const uh_frame_pages *pages; /* for uh_frame_at */
    size_t count;                /* of all its frames, whatever the window */
    size_t first_shown;          /* from here, `shown` frames overlap the window */
    size_t shown;
    uh_rows others; /* uh_series_name */
} uh_series;

/* One thread's way to a series' frames. With `series` set and the rest zeroed, it is ready. */
typedef struct uh_frame_reader {
    const uh_series *series;
    GArray *recent[3]; /* pages of uh_frame, the latest first */
    GArray **kept;     /* all that have been read, by page, if the reader keeps them */
    GArray *stretches; /* uh_stretch: those of the latest page that was asked for any */
    uh_scanner scanner;
} uh_frame_reader;

/* For a reader that will go through the frames several times, before its first use: has it keep
 * what it reads, unless that could be much. */
void uh_frame_reader_keep(uh_frame_reader *reader);

/* Frames are numbered by their starts. Quickest for numbers near the last one. */
uh_frame uh_frame_at(uh_frame_reader *reader, size_t number);

/* The frames from `first` up to but not including `end`. Quickest in ascending order, and between
 * multiples of UH_BUNDLE_FRAMES, where it need not read them. */
uh_stretch uh_frames_between(uh_frame_reader *reader, size_t first, size_t end);

void uh_frame_reader_free(uh_frame_reader *reader);

/* How to read a share of the frames that are shown: `length` of them, every `step`. */
typedef struct uh_sampling {
    size_t length;
    size_t step;
} uh_sampling;

uh_sampling uh_sampling_of(const uh_series *series, double share);

/* Finds the series with the most frames. Fails if there are no frames. */
bool uh_find_series(const uh_question *question, uh_series *series, GError **error);

/* The same, but quicker for a caller that will ask for stretches, and for few frames one by one. */
bool uh_glance_at_series(const uh_question *question, uh_series *series, GError **error);

#endif
