#include "level.h"

#include <chipmunk/chipmunk_structs.h>
#include <chipmunk/cpMarch.h>
#include <chipmunk/cpPolyline.h>
#include <unhitch.h>

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_DENSITY = 255
};

typedef struct density_map {
    uint8_t at[LEVEL_HEIGHT][LEVEL_WIDTH];
} density_map;

/* Over one half inside the ground: a hilly floor, with rows of islands floating above it. */
static double density(int number, double x, double y)
{
    double hills = 120 + 60 * sin(x / 130 + number) + 15 * sin(x / 37 * number);
    double islands = sin(x / (22 + 5 * number) + sin(y / 70)) * sin(y / 33) - 0.8;
    double inside = y > 250 && y < 730 ? islands : (hills - y) / 100;
    return cpfclamp01(0.5 + inside);
}

FILE *level_generate(int number)
{
    UH_ZONE("generate level");
    FILE *file = tmpfile();
    if (!file)
        return nullptr;

    fprintf(file, "P2 %d %d %d\n", LEVEL_WIDTH, LEVEL_HEIGHT, MAX_DENSITY);
    for (int y = LEVEL_HEIGHT - 1; y >= 0; y--) {
        for (int x = 0; x < LEVEL_WIDTH; x++)
            fprintf(file, "%ld\n", lround(MAX_DENSITY * density(number, x, y)));
    }
    if (fflush(file) != 0 || ferror(file)) {
        fclose(file);
        return nullptr;
    }
    return file;
}

/* The caller frees the text. */
static char *read_text(FILE *file)
{
    UH_ZONE("read file");
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || fseek(file, 0, SEEK_SET) != 0)
        return nullptr;

    UH_META_INT("bytes", status.st_size);
    char *text = malloc((size_t)status.st_size + 1);
    UH_ALLOCATE("level", text, (size_t)status.st_size + 1);
    if (text)
        text[fread(text, 1, (size_t)status.st_size, file)] = '\0';
    return text;
}

/* Returns -1 where there is no number. */
static long next_number(const char **text)
{
    char *end;
    long number = strtol(*text, &end, 10);
    if (end == *text)
        return -1;
    *text = end;
    return number;
}

static bool parse(const char *text, density_map *map)
{
    UH_ZONE("parse map");
    if (strncmp(text, "P2", 2) != 0)
        return false;
    text += 2;
    long width = next_number(&text);
    long height = next_number(&text);
    if (width != LEVEL_WIDTH || height != LEVEL_HEIGHT || next_number(&text) != MAX_DENSITY)
        return false;

    for (int y = LEVEL_HEIGHT - 1; y >= 0; y--) {
        for (int x = 0; x < LEVEL_WIDTH; x++) {
            long value = next_number(&text);
            if (value < 0 || value > MAX_DENSITY)
                return false;
            map->at[y][x] = (uint8_t)value;
        }
    }
    return true;
}

static cpFloat sample(cpVect point, void *context)
{
    const density_map *map = context;
    return map->at[lround(point.y)][lround(point.x)];
}

static void collect(cpVect from, cpVect to, void *outlines)
{
    cpPolylineSetCollectSegment(from, to, outlines);
}

static void add_wall(cpSpace *space, cpPolyline *outline)
{
    UH_ZONE("add wall");
    cpPolyline *line = cpPolylineSimplifyCurves(outline, 0.5);
    for (int i = 1; i < line->count; i++) {
        cpShape *segment =
            cpSegmentShapeNew(cpSpaceGetStaticBody(space), line->verts[i - 1], line->verts[i], 2);
        UH_ALLOCATE("physics", segment, sizeof(cpSegmentShape));
        cpShapeSetFriction(segment, 0.4);
        cpSpaceAddShape(space, segment);
    }
    cpPolylineFree(line);
}

/* Phases that follow one another need no scopes: UH_NEXT ends one and begins the next. */
static void build_walls(density_map *map, cpSpace *space)
{
    UH_BEGIN("trace outlines");
    cpPolylineSet *outlines = cpPolylineSetNew();
    cpMarchSoft(cpBBNew(0, 0, LEVEL_WIDTH - 1, LEVEL_HEIGHT - 1), LEVEL_WIDTH, LEVEL_HEIGHT,
                MAX_DENSITY / 2.0, collect, outlines, sample, map);

    UH_NEXT("remove walls");
    level_unload(space);

    UH_NEXT("add walls");
    for (int i = 0; i < outlines->count; i++)
        add_wall(space, outlines->lines[i]);
    cpPolylineSetFree(outlines, cpTrue);
    UH_END();
}

bool level_load(const char *name, FILE *file, cpSpace *space)
{
    UH_ZONE("load level");
    UH_META_TEXT("level", name);
    char *text = read_text(file);
    density_map *map = text ? malloc(sizeof *map) : nullptr;
    UH_ALLOCATE("level", map, sizeof *map);
    bool parsed = map && parse(text, map);
    if (parsed)
        build_walls(map, space);
    else if (map)
        errno = EBADMSG;
    UH_FREE("level", map);
    free(map);
    UH_FREE("level", text);
    free(text);
    return parsed;
}

static void remove_segment(cpBody *, cpShape *segment, void *space)
{
    cpSpaceRemoveShape(space, segment);
    UH_FREE("physics", segment);
    cpShapeFree(segment);
}

void level_unload(cpSpace *space)
{
    cpBodyEachShape(cpSpaceGetStaticBody(space), remove_segment, space);
}
