#include "vp-memory-rows.h"

#include "vp-allocations.h"
#include "vp-heap-events.h"
#include "vp-row-text.h"
#include "vp-selection-words.h"
#include "vp-text.h"

#include <math.h>

enum {
    MOST_ALLOCATORS = 8 /* of one loop, or of short-lived blocks; the flame graph has all */
};

static const struct {
    const char *tag;
    VpHeapMeasure measure;
} TRENDS[] = {
    [VP_TREND_STEADY] = {"Leak", VP_HEAP_LIVE},
    [VP_TREND_UNCLEAR] = {"Unclear", VP_HEAP_LIVE},
    [VP_TREND_SEEMING] = {"Unclear", VP_HEAP_LIVE},
    [VP_TREND_LEVELLED] = {"Cache", VP_HEAP_LIVE},
    [VP_TREND_STEP] = {"Once", VP_HEAP_LIVE},
    [VP_TREND_SAWTOOTH] = {"Batches", VP_HEAP_ALLOCATED},
    [VP_TREND_BOUNDED] = {"Bounded", VP_HEAP_LIVE},
    [VP_TREND_EXITED] = {"At exit", VP_HEAP_LIVE},
    [VP_TREND_CHURN] = {"Churn", VP_HEAP_ALLOCATED},
};

static void add_row(VpMemoryRows *rows, VpMemoryRow row, const char *text)
{
    row.text = vp_row_line(text);
    if (row.stack == VP_NONE)
        row.measure = VP_HEAP_NONE;
    vp_table_add(rows->rows, row);
}

static void add_heading(VpMemoryRows *rows, const char *text,
                        const char *const names[VP_MEMORY_FIGURES])
{
    VpMemoryRow row = {VP_MEMORY_ROW_HEADING};
    for (int i = 0; i < VP_MEMORY_FIGURES; i++)
        row.figures[i] = g_strdup(names[i]);
    add_row(rows, row, text);
}

static char *word_bytes(double bytes)
{
    return vp_amount_text(VP_UNIT_BYTES, round(bytes));
}

/* Its sentence, without the place that stands above it. */
static char *word_trend(const VpGrowth *growth)
{
    g_autofree char *subject = g_strconcat(growth->place, " ", NULL);
    if (!g_str_has_prefix(growth->sentence, subject))
        return vp_row_line(growth->sentence);
    char *rest = vp_row_line(growth->sentence + strlen(subject));
    *rest = g_ascii_toupper(*rest);
    return rest;
}

static void add_growth(VpMemoryRows *rows, const VpGrowth *growth)
{
    gboolean is_leak = growth->trend == VP_TREND_STEADY;
    g_autofree char *sentence = word_trend(growth);
    g_autofree char *remarks = vp_row_lines(growth->remarks);
    VpMemoryRow row = {is_leak ? VP_MEMORY_ROW_LEAK : VP_MEMORY_ROW_PLACE,
                       TRENDS[growth->trend].tag,
                       .notes = g_strjoin("\n", sentence, *remarks ? remarks : NULL, NULL),
                       .measure = TRENDS[growth->trend].measure, .stack = growth->stack};
    if (growth->is_torn_down && row.measure == VP_HEAP_LIVE)
        row.measure = VP_HEAP_PEAK;
    double minutes_left = rows->leaks->available_bytes / growth->bytes_per_minute;
    row.figures[0] = growth->bytes_per_minute > 0 ? word_bytes(growth->bytes_per_minute) : NULL;
    row.figures[1] = word_bytes(growth->live_bytes);
    row.figures[2] =
        is_leak && isfinite(minutes_left) ? vp_leaks_word_time(minutes_left * 60) : NULL;
    add_row(rows, row, growth->place);
}

VpMemoryRows *vp_memory_rows_new_verdict(const VpSelection *selection)
{
    VpLeaks *leaks = vp_leaks_new(selection);
    if (!leaks)
        return NULL;
    VpMemoryRows *rows = g_new0(VpMemoryRows, 1);
    rows->leaks = leaks;
    add_row(rows, (VpMemoryRow){VP_MEMORY_ROW_VERDICT}, leaks->headline);
    for (guint i = 0; i < leaks->warnings->len; i++)
        add_row(rows, (VpMemoryRow){VP_MEMORY_ROW_WARNING}, leaks->warnings->pdata[i]);
    if (vp_heap_has_doubt(selection->profile, VP_HEAP_DOUBT_ATTACHED))
        add_row(rows, (VpMemoryRow){VP_MEMORY_ROW_WARNING}, VP_ATTACHED_WORDS);
    if (leaks->growths.len)
        add_heading(rows, "Who holds memory", (const char *[]){"A minute", "Live", "All gone in"});
    for (guint32 i = 0; i < leaks->growths.len; i++)
        add_growth(rows, &leaks->growths.at[i]);
    return rows;
}

/* The figures are divided by `per`. */
static void add_allocators(VpMemoryRows *rows, const VpAllocators *allocators, double per,
                           VpHeapMeasure measure)
{
    for (guint32 i = 0; i < MIN(allocators->len, MOST_ALLOCATORS); i++) {
        const VpAllocator *allocator = &allocators->at[i];
        double blocks = allocator->sum.blocks / per;
        VpMemoryRow row = {VP_MEMORY_ROW_PLACE, .measure = measure, .stack = allocator->stack};
        row.figures[0] = blocks < 10 && per > 1 ? vp_text_number(blocks, 2, "")
                                                : vp_text_count(fmin(round(blocks), 0x1p63));
        row.figures[1] = word_bytes(allocator->sum.bytes / per);
        row.figures[2] = vp_text_count(allocator->sum.samples);
        add_row(rows, row, allocator->place);
    }
}

static void add_allocations(VpMemoryRows *rows, const VpAllocations *allocations)
{
    if (allocations->loops.len)
        add_heading(rows, "Allocations inside ticks",
                    (const char *[]){"Blocks a tick", "Bytes a tick", "Samples"});
    for (guint32 i = 0; i < allocations->loops.len; i++) {
        const VpLoopAllocations *loop = &allocations->loops.at[i];
        add_row(rows, (VpMemoryRow){VP_MEMORY_ROW_SUMMARY, .notes = vp_row_line(loop->comparison)},
                loop->sentence);
        add_allocators(rows, &loop->allocators, MAX(loop->punctual_ticks + loop->late_ticks, 1),
                       VP_HEAP_BLOCKS);
    }
    if (!*allocations->short_lived_sentence)
        return;
    add_heading(rows, "Short-lived blocks", (const char *[]){"Blocks", "Bytes", "Samples"});
    add_row(rows, (VpMemoryRow){VP_MEMORY_ROW_SUMMARY}, allocations->short_lived_sentence);
    add_allocators(rows, &allocations->short_lived_allocators, 1, VP_HEAP_SHORT_LIVED);
}

VpMemoryRows *vp_memory_rows_new(const VpSelection *selection)
{
    VpMemoryRows *rows = vp_memory_rows_new_verdict(selection);
    g_autoptr(VpAllocations) allocations = vp_allocations_new(selection);
    if (rows && allocations)
        add_allocations(rows, allocations);
    return rows;
}

void vp_memory_rows_free(VpMemoryRows *rows)
{
    for (guint32 i = 0; i < rows->rows.len; i++) {
        g_free(rows->rows.at[i].text);
        g_free(rows->rows.at[i].notes);
        for (int figure = 0; figure < VP_MEMORY_FIGURES; figure++)
            g_free(rows->rows.at[i].figures[figure]);
    }
    g_free(rows->rows.at);
    vp_leaks_unref(rows->leaks);
    g_free(rows);
}

char *vp_memory_rows_word_warnings(const VpMemoryRows *rows)
{
    GString *text = g_string_new(NULL);
    for (guint32 i = 0; i < rows->rows.len; i++)
        if (rows->rows.at[i].kind == VP_MEMORY_ROW_WARNING)
            g_string_append_printf(text, "%s%s", text->len ? " · " : "", rows->rows.at[i].text);
    return g_string_free(text, FALSE);
}

guint vp_memory_rows_count(const VpMemoryRows *rows, VpMemoryRowKind kind)
{
    guint count = 0;
    for (guint32 i = 0; i < rows->rows.len; i++)
        count += rows->rows.at[i].kind == kind;
    return count;
}

const VpMemoryRow *vp_memory_rows_suspect(const VpMemoryRows *rows)
{
    if (!rows->leaks->growths.len || rows->leaks->growths.at[0].trend > VP_TREND_SEEMING)
        return NULL;
    const VpMemoryRow *row = rows->rows.at;
    while (!row->tag)
        row++;
    return row;
}
