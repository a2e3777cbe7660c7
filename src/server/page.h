/* The viewer's files, which the build makes from viewer/ and puts into the program. */
#ifndef UH_SERVER_PAGE_H
#define UH_SERVER_PAGE_H

#include <stddef.h>

typedef struct uh_page_file {
    const char *name;
    const char *type;
    const unsigned char *bytes;
    size_t size;
} uh_page_file;

/* The page itself is the first, and one without a name ends them. */
extern const uh_page_file uh_page_files[];

#endif
