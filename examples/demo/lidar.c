#include "lidar.h"

#include <unhitch.h>

enum {
    RAYS = 240,
    RANGE = 400,
};

static const cpFloat object_gap = 12;

static bool hit_moving_object(const cpSegmentQueryInfo *hit)
{
    return hit->shape && cpBodyGetType(cpShapeGetBody(hit->shape)) == CP_BODY_TYPE_DYNAMIC;
}

void lidar_scan(lidar *self, cpSpace *space)
{
    UH_ZONE("lidar");
    cpSegmentQueryInfo hits[RAYS];

    UH_BEGIN("cast rays");
    for (int i = 0; i < RAYS; i++) {
        cpVect end = cpvadd(self->position, cpvmult(cpvforangle(2 * CP_PI * i / RAYS), RANGE));
        cpSpaceSegmentQueryFirst(space, self->position, end, 0, CP_SHAPE_FILTER_ALL, &hits[i]);
    }

    UH_NEXT("group hits");
    self->objects = 0;
    for (int i = 0; i < RAYS; i++) {
        const cpSegmentQueryInfo *before = &hits[(i + RAYS - 1) % RAYS];
        bool same = hit_moving_object(before) && cpvnear(before->point, hits[i].point, object_gap);
        self->objects += hit_moving_object(&hits[i]) && !same;
    }
    UH_END();
}
