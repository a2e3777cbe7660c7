/* One stage of an import, as a stretch of the whole import's progress. */
#ifndef UH_IMPORT_STAGE_H
#define UH_IMPORT_STAGE_H

typedef struct uh_stage {
    void (*progress)(double done); /* may be NULL */
    double from;
    double to;
} uh_stage;

/* Reports the share of the stage that is done, or -1 if that is unknown. One thread at a time. */
static inline void uh_stage_report(const uh_stage *stage, double share)
{
    if (stage->progress)
        stage->progress(share < 0 ? -1 : stage->from + share * (stage->to - stage->from));
}

#endif
