/* Rows, which may hold rows of their own, laid flat as lines and columns for text and CSV. */
#ifndef UH_EXPORT_GRID_H
#define UH_EXPORT_GRID_H

#include "query/report.h"

enum {
    UH_GRID_MAX_COLUMNS = 32
};

typedef struct uh_grid {
    const uh_field *columns[UH_GRID_MAX_COLUMNS];
    size_t count;
    size_t outer_count;    /* the first columns are the row's, and the rest its inner rows' */
    const uh_field *inner; /* the field that holds those, or NULL */
} uh_grid;

/* The columns of the fields that text shows, or that CSV does. With `descend`, a field of rows
 * gives each of its rows a line; otherwise it is left out. */
uh_grid uh_grid_of(const uh_field *fields, bool for_text, bool descend);

/* At least 1. */
size_t uh_grid_lines(const uh_grid *grid, const void *row);

/* A cell's value, as uh_field_value gives it. */
const void *uh_grid_cell(const uh_grid *grid, const void *row, size_t line, size_t column);

/* A value's type and content, as if it were a field of that type. Other fields stay as they are. */
uh_field_type uh_unwrap(uh_field_type type, const void **value);

/* Appends the names of a path, each through `append`, joined by " > ". */
void uh_append_path(GString *out, const char *const *path, void (*append)(GString *, const char *));

#endif
