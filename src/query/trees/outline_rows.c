#include "query/trees/outline_rows.h"

enum {
    DEEPEST_INDENT = 32 /* levels; a deeper line gives its depth as a number */
};

typedef struct lister {
    uh_report *report;
    const uh_trace *trace;
    const uh_paths *paths;
    uint32_t *order;
    uh_node_row *make;
    void *context;

    /* Of the latest node. */
    GPtrArray *names;
    GString *label; /* NULL unless the rows are for text */
} lister;

const char *uh_indented(GString *label, const char *name, guint depth)
{
    g_string_printf(label, "%*s", 2 * (int)MIN(depth, DEEPEST_INDENT), "");
    if (depth > DEEPEST_INDENT)
        g_string_append_printf(label, "[%u] ", depth);
    return g_string_append(label, name)->str;
}

static const void *make_row(void *context, size_t index)
{
    lister *l = context;
    uint32_t path = l->order[index];
    guint length = (guint)uh_path_length(l->paths, path);
    g_ptr_array_set_size(l->names, (gint)length + 1);
    uh_node node = {
        .id = path,
        .path = (const char **)l->names->pdata,
        .place = uh_place_of(l->report, uh_site_at(l->trace, l->paths->all[path].site)),
    };
    uh_path_names(l->paths, path, node.path);
    if (l->label)
        node.label = uh_indented(l->label, node.path[length - 1], length - 1);
    return l->make(l->context, node);
}

static void free_lister(gpointer data)
{
    lister *l = data;
    g_free(l->order);
    g_ptr_array_unref(l->names);
    if (l->label)
        g_string_free(l->label, TRUE);
    g_free(l);
}

uh_outline_rows uh_list_outline(const uh_question *question, const uh_call_table *table,
                                uh_node_row *make, void *context)
{
    uh_outline outline = uh_outline_new(table);
    int64_t top = question->request->top;
    uh_rows rows[2];
    for (int for_text = 0; for_text < 2; for_text++) {
        size_t unless_told = for_text ? UH_TEXT_ROWS : outline.count;
        lister *l = uh_report_keep(question->report, g_new(lister, 1), free_lister);
        *l = (lister){
            .report = question->report,
            .trace = question->trace,
            .paths = &table->paths,
            .order = uh_outline_top(&outline, top < 0 ? unless_told : (size_t)top),
            .make = make,
            .context = context,
            .names = g_ptr_array_new(),
            .label = for_text ? g_string_new(nullptr) : nullptr,
        };
        rows[for_text] = (uh_rows){.count = outline.count, .make = make_row, .context = l};
    }
    uh_outline_free(&outline);
    return (uh_outline_rows){rows[0], rows[1]};
}
