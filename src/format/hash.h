/* The XXH64 hash with seed 0, from which every checksum is cut. */
#ifndef UH_FORMAT_HASH_H
#define UH_FORMAT_HASH_H

#include "format/bytes.h"

/* Any thread. */
uint64_t uh_hash(uh_span bytes);

#endif
