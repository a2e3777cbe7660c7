/* The sites of a census as rows, in order. On the report's thread, which owns them. */
#ifndef UH_QUERY_MEMORY_SITE_ROWS_H
#define UH_QUERY_MEMORY_SITE_ROWS_H

#include "query/memory/census.h"

/* As much of a frame as all those in its group have in common. */
typedef struct uh_frame_name {
    const char *function;
    const char *file;
    int64_t line;
    const char *place; /* short, for people */
} uh_frame_name;

/* The fields of a row's member `name`, for JSON and CSV. */
#define UH_FRAME_NAME_FIELDS(owner)                                                                \
    UH_FIELD(owner, name.function, "function", nullptr, TEXT),                                     \
        UH_FIELD(owner, name.file, "file", nullptr, TEXT),                                         \
        UH_FIELD(owner, name.line, "line", nullptr, NUMBER)

uh_frame_name uh_name_frame(uh_report *report, const uh_source_site *frame, uh_grouping grouping);

typedef struct uh_site_row {
    uh_frame_name name;
    int64_t rank; /* greatest first */
    int64_t bytes;
    int64_t error_bytes;
    int64_t count;
    int64_t allocations;
    int64_t of[UH_MEASURES];
    int64_t change_bytes;

    /* For text, which leaves out what says nothing. */
    const char *share;
    int64_t shown_error;
    int64_t beside[UH_MEASURES];
} uh_site_row;

extern const uh_field uh_site_fields[], uh_growing_fields[];

/* Those that have some of what is ranked. */
uh_rows uh_list_sites(uh_report *report, const uh_census *census, uh_grouping grouping,
                      const uh_ranking *ranking);

/* Those that keep growing, with their steady growth as `bytes`. */
uh_rows uh_list_growing(uh_report *report, const uh_census *census, uh_grouping grouping);

#endif
