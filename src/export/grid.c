#include "export/grid.h"

static void add_columns(uh_grid *grid, const uh_field *fields, bool for_text)
{
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (!(for_text ? field->heading : field->key) || field->type == UH_FIELD_PROSE)
            continue;
        g_assert(grid->count < UH_GRID_MAX_COLUMNS);
        if (!field->fields)
            grid->columns[grid->count++] = field;
        else if (field->type != UH_FIELD_GROUP && !grid->inner)
            grid->inner = field;
    }
}

uh_grid uh_grid_of(const uh_field *fields, bool for_text, bool descend)
{
    uh_grid grid = {};
    add_columns(&grid, fields, for_text);
    grid.outer_count = grid.count;
    if (!descend)
        grid.inner = nullptr;
    if (grid.inner)
        add_columns(&grid, grid.inner->fields, for_text);
    return grid;
}

size_t uh_grid_lines(const uh_grid *grid, const void *row)
{
    const uh_rows *inner = grid->inner ? uh_field_in(row, grid->inner) : nullptr;
    return inner && inner->count > 0 ? inner->count : 1;
}

const void *uh_grid_cell(const uh_grid *grid, const void *row, size_t line, size_t column)
{
    if (column >= grid->outer_count) {
        const uh_rows *inner = uh_field_in(row, grid->inner);
        if (line >= inner->count)
            return nullptr;
        row = uh_row_at(inner, line);
    }
    return uh_field_value(row, grid->columns[column]);
}

uh_field_type uh_unwrap(uh_field_type type, const void **value)
{
    const uh_value *held = *value;
    if (type != UH_FIELD_VALUE || !held)
        return type;
    if (held->type >= UH_VALUE_TEXT) {
        *value = held->text;
        return UH_FIELD_TEXT;
    }
    *value = &held->integer;
    return held->type == UH_VALUE_REAL ? UH_FIELD_REAL : UH_FIELD_COUNT;
}

void uh_append_path(GString *out, const char *const *path, void (*append)(GString *, const char *))
{
    for (const char *const *name = path; *name; name++) {
        if (name > path)
            g_string_append(out, " > ");
        append(out, *name);
    }
}
