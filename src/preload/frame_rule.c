/* The layouts are those of the Linux Standard Base's "Exception Frames", and the instructions those
 * of DWARF's "Call Frame Information". */
#include "preload/frame_rule.h"

#include "format/bytes.h"

#include <dwarf.h>

constexpr uint64_t FP_COLUMN = 6;
constexpr uint64_t SP_COLUMN = 7;
constexpr uint64_t RETURN_COLUMN = 16;
constexpr int64_t RETURN_OFFSET = -8;

/* In place of the offset at which a register is saved. */
constexpr int64_t UNCHANGED = 0;
constexpr int64_t UNDEFINED = INT64_MAX;
constexpr int64_t ELSEWHERE = INT64_MIN;

typedef struct row {
    uint64_t base; /* the column that the top is found from */
    int64_t top;
    int64_t fp;
    int64_t return_address;
} row;

typedef struct machine {
    uh_cursor code;
    uintptr_t address; /* from which the row holds */
    uint64_t code_unit;
    int64_t data_unit;
    row row;
    row first;
    row remembered[4];
    size_t depth;
} machine;

static uint64_t take_fixed(uh_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->failed |= (size_t)(cursor->end - cursor->at) < size;
    if (!cursor->failed) {
        memcpy(&value, cursor->at, size);
        cursor->at += size;
    }
    return value;
}

static int64_t take_signed(uh_cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = uh_take_varint(cursor);
    int64_t unused_bits = 64 - 7 * (cursor->at - start);
    if (unused_bits <= 0 || cursor->failed)
        return (int64_t)value;
    return (int64_t)(value << unused_bits) >> unused_bits;
}

/* ---- Instructions ---- */

static void set(machine *m, uint64_t column, int64_t offset)
{
    if (column == FP_COLUMN)
        m->row.fp = offset;
    else if (column == RETURN_COLUMN)
        m->row.return_address = offset;
    else if (column == SP_COLUMN)
        m->code.failed = true;
}

static void restore(machine *m, uint64_t column)
{
    set(m, column, column == FP_COLUMN ? m->first.fp : m->first.return_address);
}

/* Runs one of the instructions whose first operand is a column. */
static void run_on_column(machine *m, uint64_t op, uint64_t column)
{
    if (op == DW_CFA_offset || op == DW_CFA_offset_extended) {
        set(m, column, (int64_t)uh_take_varint(&m->code) * m->data_unit);
    } else if (op == DW_CFA_offset_extended_sf) {
        set(m, column, take_signed(&m->code) * m->data_unit);
    } else if (op == DW_CFA_restore || op == DW_CFA_restore_extended) {
        restore(m, column);
    } else if (op == DW_CFA_undefined || op == DW_CFA_same_value) {
        set(m, column, op == DW_CFA_undefined ? UNDEFINED : UNCHANGED);
    } else if (op == DW_CFA_register) {
        uh_take_varint(&m->code);
        set(m, column, ELSEWHERE);
    } else if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_register) {
        m->row.base = column;
        m->row.top = op == DW_CFA_def_cfa ? (int64_t)uh_take_varint(&m->code) : m->row.top;
    } else {
        m->code.failed = true;
    }
}

static void run_one(machine *m)
{
    uint64_t op = take_fixed(&m->code, 1);
    uint64_t packed_op = op & 0xc0;
    if (packed_op == DW_CFA_advance_loc)
        m->address += (op - packed_op) * m->code_unit;
    else if (packed_op)
        run_on_column(m, packed_op, op - packed_op);
    else if (op >= DW_CFA_advance_loc1 && op <= DW_CFA_advance_loc4)
        m->address += take_fixed(&m->code, (size_t)1 << (op - DW_CFA_advance_loc1)) * m->code_unit;
    else if (op == DW_CFA_def_cfa_offset)
        m->row.top = (int64_t)uh_take_varint(&m->code);
    else if (op == DW_CFA_remember_state && m->depth < UH_COUNT(m->remembered))
        m->remembered[m->depth++] = m->row;
    else if (op == DW_CFA_restore_state && m->depth > 0)
        m->row = m->remembered[--m->depth];
    else if (op == DW_CFA_GNU_args_size)
        uh_take_varint(&m->code);
    else if (op != DW_CFA_nop)
        run_on_column(m, op, uh_take_varint(&m->code));
}

static bool run_until(machine *m, uintptr_t address)
{
    while (uh_cursor_more(&m->code) && !m->code.failed && m->address <= address)
        run_one(m);
    return !m->code.failed;
}

/* ---- Entries ---- */

constexpr uint64_t USUAL_POINTER = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

/* Its size comes first, and is all ones if a longer one follows. */
static uh_cursor open_entry(const uint8_t *entry)
{
    uint32_t size = uh_load_u32(entry);
    return uh_cursor_over((uh_span){entry + 4, size == UINT32_MAX ? 0 : size});
}

/* Each letter after the first has data. Returns whether functions have the usual pointers. */
static bool read_augmentation(const char *letters, uh_span bytes)
{
    uh_cursor data = uh_cursor_over(bytes);
    uint64_t pointer = DW_EH_PE_absptr;
    for (const char *letter = letters + 1; *letter; letter++) {
        uint64_t encoding = take_fixed(&data, 1);
        if (*letter == 'R')
            pointer = encoding;
        else if (*letter == 'P')
            take_fixed(&data, (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8);
        else if (*letter != 'L')
            return false;
    }
    return pointer == USUAL_POINTER && !data.failed;
}

/* Runs the entry that a number of functions have in common. */
static bool start(machine *m, const uint8_t *entry)
{
    m->code = open_entry(entry);
    take_fixed(&m->code, 4 + 1); /* an id and a version */
    const char *letters = (const char *)m->code.at;
    while (take_fixed(&m->code, 1) != 0)
        continue;
    m->code_unit = uh_take_varint(&m->code);
    m->data_unit = take_signed(&m->code);
    if (take_fixed(&m->code, 1) != RETURN_COLUMN || *letters != 'z' ||
        !read_augmentation(letters, uh_take_span(&m->code)) || !run_until(m, UINTPTR_MAX))
        return false;
    m->first = m->row;
    return true;
}

static uh_frame_rule rule_of(const row *r)
{
    if (r->return_address == UNDEFINED)
        return (uh_frame_rule){.kind = UH_FRAME_LAST};
    if (r->return_address != RETURN_OFFSET || (r->base != SP_COLUMN && r->base != FP_COLUMN) ||
        r->top <= 0 || r->top > INT32_MAX || r->fp != (int16_t)r->fp)
        return (uh_frame_rule){.kind = UH_FRAME_ODD};
    return (uh_frame_rule){(int32_t)r->top, (int16_t)r->fp,
                           r->base == SP_COLUMN ? UH_FRAME_FROM_SP : UH_FRAME_FROM_FP};
}

static uh_frame_rule read_function(const uint8_t *entry, uintptr_t first, uintptr_t address)
{
    machine m = {};
    uh_cursor code = open_entry(entry);
    const uint8_t *common = code.at;
    common -= take_fixed(&code, 4);
    take_fixed(&code, 4); /* the first address */
    uint64_t size = take_fixed(&code, 4);
    uh_take_span(&code);
    if (code.failed || !start(&m, common))
        return (uh_frame_rule){.kind = UH_FRAME_ODD};
    if (address - first >= size)
        return (uh_frame_rule){.kind = UH_FRAME_LAST};
    m.code = code;
    m.address = first;
    return run_until(&m, address) ? rule_of(&m.row) : (uh_frame_rule){.kind = UH_FRAME_ODD};
}

uh_frame_rule uh_frame_rule_at(const uint8_t *index, uintptr_t address)
{
    static const uint8_t usual[] = {1, USUAL_POINTER, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (!index || memcmp(index, usual, sizeof usual) != 0)
        return (uh_frame_rule){.kind = index ? UH_FRAME_ODD : UH_FRAME_LAST};
    const struct {
        int32_t first;
        int32_t entry;
    } *functions = (const void *)(index + 12);
    size_t before = 0;
    for (size_t after = uh_load_u32(index + 8); before < after;) {
        size_t middle = before + (after - before) / 2;
        if ((uintptr_t)(index + functions[middle].first) <= address)
            before = middle + 1;
        else
            after = middle;
    }
    if (before == 0)
        return (uh_frame_rule){.kind = UH_FRAME_LAST};
    return read_function(index + functions[before - 1].entry,
                         (uintptr_t)(index + functions[before - 1].first), address);
}
