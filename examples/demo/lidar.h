/* A lidar: it casts rays all around, and counts the moving objects that they hit. */
#ifndef DEMO_LIDAR_H
#define DEMO_LIDAR_H

#include <chipmunk/chipmunk.h>

enum {
    LIDAR_COUNT = 8
};

typedef struct lidar {
    cpVect position;
    int objects; /* seen by the latest scan */
} lidar;

/* Only reads the space, so several threads may each scan with a lidar of their own. */
void lidar_scan(lidar *self, cpSpace *space);

#endif
