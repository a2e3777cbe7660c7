#include "collect/symbolizer.h"

#include "collect/module.h"

typedef struct question {
    uint32_t location;
    uint64_t offset;
    char *build_id;
    char *path;
    GArray *frames; /* the answer */
} question;

typedef struct symbolizer {
    GThreadPool *worker; /* NULL until there is a question */
    GHashTable *modules; /* by build id and path; the worker's */
    GAsyncQueue *answered;
    size_t unanswered;
} symbolizer;

static void answer(void *data, void *context)
{
    question *q = data;
    symbolizer *self = context;
    g_autofree char *key = g_strjoin(" ", q->build_id, q->path, nullptr);
    uh_module *module = g_hash_table_lookup(self->modules, key);
    if (!module || uh_module_is_overwritten(module, q->path)) {
        module = uh_module_open(q->path, q->build_id);
        g_hash_table_insert(self->modules, g_steal_pointer(&key), module);
    }
    q->frames = uh_module_frames(module, q->offset);
    g_async_queue_push(self->answered, q);
}

static void ask(void *context, uint32_t location, const uh_code *code)
{
    symbolizer *self = context;
    if (!self->worker)
        self->worker = g_thread_pool_new(answer, self, 1, TRUE, nullptr);
    question *q = g_new(question, 1);
    *q = (question){.location = location,
                    .offset = code->offset,
                    .build_id = g_strndup((const char *)code->build_id.data, code->build_id.size),
                    .path = g_strndup((const char *)code->path.data, code->path.size)};
    self->unanswered++;
    g_thread_pool_push(self->worker, q, nullptr);
}

static void write_answer(const question *q, uh_stacks *stacks)
{
    for (guint i = 0; i < q->frames->len; i++) {
        const uh_source_frame *frame = &g_array_index(q->frames, uh_source_frame, i);
        uh_stacks_add_code(stacks,
                           (struct uh_frame_record){q->location, frame->line,
                                                    uh_text(frame->function), uh_text(frame->file),
                                                    uh_text(q->path)},
                           q->offset);
    }
}

static void tell(void *context, uh_stacks *stacks, bool waits)
{
    symbolizer *self = context;
    for (; self->unanswered > 0; self->unanswered--) {
        g_autofree question *q =
            waits ? g_async_queue_pop(self->answered) : g_async_queue_try_pop(self->answered);
        if (!q)
            break;
        write_answer(q, stacks);
        g_array_unref(q->frames);
        g_free(q->build_id);
        g_free(q->path);
    }
}

uh_symbolizer uh_symbolizer_new(void)
{
    symbolizer *self = g_new0(symbolizer, 1);
    self->modules =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)uh_module_free);
    self->answered = g_async_queue_new();
    return (uh_symbolizer){ask, tell, self};
}

void uh_symbolizer_free(uh_symbolizer s)
{
    symbolizer *self = s.self;
    if (self->worker)
        g_thread_pool_free(self->worker, FALSE, TRUE);
    g_async_queue_unref(self->answered);
    g_hash_table_unref(self->modules);
    g_free(self);
}
