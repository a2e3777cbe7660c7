/* The places in the code that a memtrace file names by opaque codes. One thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_LOCATIONS_H
#define UH_IMPORT_MEMTRACE_LOCATIONS_H

#include "import/map.h"
#include "import/memtrace/fields.h"
#include "writer/stacks.h"

enum {
    UH_RECENT_NAMES = 31
};

/* The names that one domain has used lately, to which its later frames refer. Zeroed, there are
 * none. The texts belong to the locations. */
typedef struct uh_recent_names {
    struct uh_name_list {
        const char *names[UH_RECENT_NAMES];
        uint8_t order[UH_RECENT_NAMES]; /* of indexes into `names`, the latest first */
        uint8_t count;
    } files, functions[UH_RECENT_NAMES]; /* by a file's index */
} uh_recent_names;

typedef struct uh_locations {
    uh_stacks *stacks;

    /* Its own. */
    uh_map ids;     /* by code */
    GArray *framed; /* bool, by id */
    GStringChunk *texts;
} uh_locations;

uh_locations uh_locations_new(uh_stacks *stacks);
void uh_locations_free(uh_locations *locations);

/* The id of a code's location, which has no frames unless the file defines it, sooner or later. */
uint32_t uh_location_of(uh_locations *locations, uint64_t code);

/* Takes the fields of a location event. If they make no sense, it fails them and defines nothing.
 */
void uh_take_location(uh_locations *locations, uh_recent_names *recent, uh_fields *fields);

#endif
