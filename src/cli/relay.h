/* Following a memtrace file that is still being written, by importing each packet as it comes. */
#ifndef UH_CLI_RELAY_H
#define UH_CLI_RELAY_H

#include "import/import.h"
#include "reader/follower.h"

/* Whether a file, whose input has not been read yet, is one to follow so. */
bool uh_needs_relay(int fd, const uh_input *input);

/* Takes over both, also on failure. The caller frees the follower. */
uh_follower *uh_follow_relayed(int fd, uh_input *input, GError **error);

#endif
