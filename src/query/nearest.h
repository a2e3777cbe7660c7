/* Guessing which name someone meant. Any thread. */
#ifndef UH_QUERY_NEAREST_H
#define UH_QUERY_NEAREST_H

#include <glib.h>

/* Up to `most` different ones of `names`, the likeliest first. The caller frees the array. */
GPtrArray *uh_nearest_names(const char *typed, const GPtrArray *names, size_t most);

#endif
