/* The rows of an outline, made one at a time, because all their paths together are square in the
 * depth. On the report's thread. */
#ifndef UH_QUERY_TREES_OUTLINE_ROWS_H
#define UH_QUERY_TREES_OUTLINE_ROWS_H

#include "query/query.h"
#include "query/trees/outline.h"
#include "query/whereabouts.h"

/* What all rows of an outline have. It lasts until the next is made. */
typedef struct uh_node {
    uint32_t id; /* of its path in the table */
    const char **path;
    const char *label; /* the last name, indented; only in the rows for text */
    uh_place place;
} uh_node;

/* Makes a row of a node. It lasts until the next is made. */
typedef const void *uh_node_row(void *context, uh_node node);

/* Text has rows apart from those of the other formats, as it shows fewer and has to choose them. */
typedef struct uh_outline_rows {
    uh_rows nodes;
    uh_rows lines;
} uh_outline_rows;

/* The question's report owns them. The table and the context must last as long. */
uh_outline_rows uh_list_outline(const uh_question *question, const uh_call_table *table,
                                uh_node_row *make, void *context);

/* Makes `label` a name, indented to its depth, and returns its text. */
const char *uh_indented(GString *label, const char *name, guint depth);

#endif
