/* What the recorder's files for Linux share. Any thread. */
#ifndef UH_RECORDER_OS_LINUX_H
#define UH_RECORDER_OS_LINUX_H

#include "recorder/os.h"

/* Moves a descriptor out of the way of those that a program closes and expects back. A failure's -1
 * is passed on, with its errno. */
int uh_moved_high(long fd);

struct dl_phdr_info;

/* Leaves `text` as it is if the module has none. */
void uh_read_build_id(const struct dl_phdr_info *module, char text[UH_BUILD_ID_SIZE]);

#endif
