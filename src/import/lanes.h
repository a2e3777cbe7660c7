/* The lanes that take a thread's zones when they overlap its others without nesting.
 *
 * A zone goes on the first lane where it is a root or fits in the innermost open zone. Finding that
 * lane takes logarithmic time. One thread at a time may use a set of lanes. */
#ifndef UH_IMPORT_LANES_H
#define UH_IMPORT_LANES_H

#include <stdint.h>

typedef struct uh_lanes uh_lanes;

uh_lanes *uh_lanes_new(void);
void uh_lanes_free(uh_lanes *lanes);

/* Places a zone that starts no earlier than the one before. Returns its lane, counted from 0: one
 * that has been used, or else the next. */
uint32_t uh_lanes_place(uh_lanes *lanes, int64_t start, int64_t end);

#endif
