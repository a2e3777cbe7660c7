/* What the recorder's files for Linux share. Any thread. */
#ifndef UH_RECORDER_OS_LINUX_H
#define UH_RECORDER_OS_LINUX_H

#include "recorder/os.h"

/* Moves a descriptor out of the way of those that a program closes and expects back. A failure's -1
 * is passed on, with its errno. */
int uh_moved_high(long fd);

#endif
