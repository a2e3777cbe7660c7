/* Laying out the figures of `top` for a terminal of any size. */
#ifndef UH_CLI_TOP_PAGE_H
#define UH_CLI_TOP_PAGE_H

#include "cli/screen.h"
#include "query/top.h"

typedef struct uh_top_look {
    const char *source; /* the address or the file */
    const char *order;  /* one of uh_top_orders */
    bool is_paused;
    size_t scroll; /* lines of the table above the screen */
} uh_top_look;

/* Gives the lines for a report of uh_query_top, which the caller frees. It holds the scroll within
 * the table. */
char *uh_top_page(const uh_report *report, uh_top_look *look, uh_screen_size size);

#endif
