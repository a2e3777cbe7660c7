#include "drain/monitor/sheet.h"

bool uh_sheet_add(uh_sheet *sheet, uint32_t site, const uh_sums *sums)
{
    uint64_t *place = uh_table_place(&sheet->places, site);
    if (!place ||
        !uh_grow(&sheet->rows, &sheet->row_capacity, sheet->row_count + 1, sizeof *sheet->rows))
        return false;
    if (*place == 0) {
        sheet->rows[sheet->row_count++].site = site;
        *place = sheet->row_count;
    }
    uh_sums_add(&sheet->rows[*place - 1].page, sums);
    return true;
}

bool uh_sheet_add_frame(uh_sheet *sheet, uh_kept_frame frame)
{
    size_t place = (size_t)(sheet->frames % UH_HISTORY_FRAMES);
    if (!uh_grow(&sheet->history, &sheet->history_capacity, place + 1, sizeof *sheet->history))
        return false;
    sheet->history[place] = frame;
    sheet->frames++;
    return true;
}

void uh_sheet_turn_page(uh_sheet *sheet, int64_t frames)
{
    for (size_t i = 0; i < sheet->row_count; i++) {
        uh_sheet_row *row = &sheet->rows[i];
        uh_sums_add(&row->earlier, &row->last_page);
        row->last_page = row->page;
        row->page = (uh_sums){0};
    }
    sheet->turned_at = sheet->page_at;
    sheet->page_at = frames;
}

uh_sums uh_sheet_row_recent(const uh_sheet_row *row)
{
    uh_sums recent = row->last_page;
    uh_sums_add(&recent, &row->page);
    return recent;
}

void uh_sheet_free(uh_sheet *sheet)
{
    uh_table_clear(&sheet->places);
    uh_free(sheet->rows);
    uh_free(sheet->history);
    uh_shelf_free(&sheet->shelf);
    uh_free(sheet);
}
