/* Folded stacks, which flame graphs are drawn from: a line for each call path, with its exclusive
 * time or its memory. The lines are in order of their names, so that two exports can be compared.
 */
#include "export/export.h"
#include "export/phrases.h"
#include "query/memory/stack_tree.h"
#include "query/trees/call_tree.h"

/* A path's place in the tree. 0 is none. */
typedef struct links {
    uint32_t first_child;
    uint32_t next_sibling;
    size_t text_size; /* of its names, each with a semicolon */
} links;

static uh_phrases spell_names(const uh_timers *timers, uh_grouping grouping)
{
    uh_phrases names = uh_phrases_new();
    g_autoptr(GString) name = g_string_new(nullptr);
    for (uint32_t timer = 0; timer < timers->count; timer++) {
        const uh_source_site *site = timers->sites[timer];
        uh_append_printable(g_string_truncate(name, 0),
                            grouping == UH_BY_FILE ? site->file : site->name);
        if (grouping == UH_BY_PLACE && *site->file) {
            uh_append_printable(g_string_append(name, " ("), site->file);
            g_string_append_printf(name, ":%" G_GINT64_FORMAT ")", site->line);
        }
        g_string_replace(name, ";", "\\x3b", 0);
        uh_append(names.text, name->len > 0 ? name->str : "(no name)");
        uh_end_phrase(&names);
    }
    return names;
}

static int by_name(gconstpointer left, gconstpointer right, gpointer data)
{
    const uh_paths *paths = data;
    const uh_source_site *const *sites = paths->timers->sites;
    return strcmp(sites[paths->all[*(const uint32_t *)left].timer]->name,
                  sites[paths->all[*(const uint32_t *)right].timer]->name);
}

/* The caller frees the result. */
static links *link_paths(const uh_paths *paths)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t path = 1; path < paths->count; path++)
        g_array_append_val(order, path);
    g_array_sort_with_data(order, by_name, (gpointer)paths);

    links *tree = g_new0(links, paths->count);
    for (guint i = order->len; i-- > 0;) {
        uint32_t path = g_array_index(order, uint32_t, i);
        links *parent = &tree[paths->all[path].parent];
        tree[path].next_sibling = parent->first_child;
        parent->first_child = path;
    }
    return tree;
}

static uint32_t next_path(const uh_paths *paths, const links *tree, uint32_t path)
{
    if (tree[path].first_child)
        return tree[path].first_child;
    while (path && !tree[path].next_sibling)
        path = paths->all[path].parent;
    return tree[path].next_sibling;
}

/* `weight` gives a path's own, from `source`. */
static void write_paths(const uh_paths *paths, uh_grouping grouping,
                        int64_t (*weight)(const void *source, uint32_t path), const void *source,
                        uh_outlet *outlet)
{
    uh_phrases names = spell_names(paths->timers, grouping);
    g_autofree links *tree = link_paths(paths);
    g_autoptr(GString) stack = g_string_new(nullptr);

    for (uint32_t path = 0; (path = next_path(paths, tree, path)) && uh_outlet_spill(outlet);) {
        g_string_truncate(stack, tree[paths->all[path].parent].text_size);
        uh_append_phrase(stack, &names, paths->all[path].timer);
        if (weight(source, path) > 0) {
            uh_append_bytes(outlet->text, stack->str, stack->len);
            uh_append(outlet->text, " ");
            uh_append_integer(outlet->text, weight(source, path));
            uh_append(outlet->text, "\n");
        }
        uh_append(stack, ";");
        tree[path].text_size = stack->len;
    }
    uh_phrases_free(&names);
}

static int64_t own_memory(const void *tree, uint32_t path)
{
    return uh_ranked_weight(tree, *uh_own_weight(tree, path));
}

static bool write_memory(const uh_question *question, uh_outlet *outlet, GError **error)
{
    const uh_stack_tree *tree = uh_grow_stack_tree(question, error);
    if (tree)
        write_paths(&tree->paths, tree->grouping, own_memory, tree, outlet);
    return tree != nullptr;
}

static int64_t own_time(const void *table, uint32_t path)
{
    return ((const uh_call_table *)table)->calls[path].exclusive_ns;
}

static bool has_only_memory(const uh_trace *trace)
{
    for (guint i = 0; i < trace->contents.blocks->len; i++) {
        if (g_array_index(trace->contents.blocks, uh_block, i).zones > 0)
            return false;
    }
    return trace->contents.memory->len > 0;
}

static bool write_folded(const uh_question *question, uh_outlet *outlet, GError **error)
{
    if (uh_request_weighs_memory(question->request) || has_only_memory(question->trace))
        return write_memory(question, outlet, error);
    const uh_call_table *table = uh_gather_call_tree(question, (uh_call_view){}, error);
    if (table)
        write_paths(&table->paths, UH_BY_NAME, own_time, table, outlet);
    return table != nullptr;
}

const uh_exporter uh_exporter_folded = {"folded", ".folded", .zones_only = true,
                                        .write = write_folded};
const uh_exporter uh_exporter_folded_memory = {"folded-memory", .zones_only = true,
                                               .write = write_memory};
