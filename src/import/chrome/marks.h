/* Marks: what our own exports say in the member "unhitch" of an event, as Chrome's format has no
 * place for it. docs/chrome.md lists them. A mark that makes no sense is ignored. */
#ifndef UH_IMPORT_CHROME_MARKS_H
#define UH_IMPORT_CHROME_MARKS_H

#include "import/chrome/names.h"
#include "import/layout.h"

/* What the marks say of the whole trace. It is for the thread that has the catalog. */
typedef struct uh_marks {
    uh_extent extent; /* that the export covers */
    bool cut;
    int64_t signal;

    /* Its own. */
    uh_writer *writer;
    int64_t wall_ns; /* these two are where "ts" is 0 */
    int64_t monotonic_ns;
    GString *host;
    GArray *gaps; /* struct uh_gap_record, on the input's clock */
} uh_marks;

/* The writer must outlive them. The caller frees them. */
uh_marks uh_marks_new(uh_writer *writer);
void uh_marks_free(uh_marks *marks);

/* A whole number in an event's mark, or 0. Any thread. */
int64_t uh_marked_number(const uh_chrome_event *event, const char *key);

/* Takes the mark of a metadata event, if it has one. Fails as the functions of uh_names do. */
bool uh_marks_learn(uh_marks *marks, uh_names *names, const uh_chrome_event *event, GError **error);

/* Defines the trace, marked or not, and its gaps. Its time 0 is `first_ns`. */
void uh_marks_define_trace(const uh_marks *marks, int64_t first_ns);

#endif
