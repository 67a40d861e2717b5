#include "vp-heap-report.h"

#include "vp-allocations.h"
#include "vp-columns.h"
#include "vp-explain-json.h"
#include "vp-leaks.h"

#include <math.h>

/* The JSON has them all. */
enum {
    MOST_SUSPECTS = 8,
    MOST_OF_A_TREND = 3,
    MOST_ALLOCATORS = 5,
    MOST_LOOPS = 10,
};

static void begin_paragraph(GString *out)
{
    if (out->len && !g_str_has_suffix(out->str + out->len - MIN(out->len, 2), "\n\n"))
        g_string_append_c(out, '\n');
}

static void append_rest(GString *out, guint32 count, guint32 most)
{
    if (count > most)
        vp_append_line(out, "  --json has %u more.", count - most);
}

static gboolean has_several_processes(const VpLeaks *leaks)
{
    const VpThread *threads = leaks->selection->profile->threads.at;
    for (guint32 i = 1; i < leaks->growths.len; i++)
        if (threads[leaks->growths.at[i].thread].pid != threads[leaks->growths.at[0].thread].pid)
            return TRUE;
    return FALSE;
}

void vp_heap_report_append_leaks(GString *out, const VpSelection *selection)
{
    g_autoptr(VpLeaks) leaks = vp_leaks_new(selection);
    if (!leaks)
        return;
    begin_paragraph(out);
    vp_append_line(out, "%s", leaks->headline);
    for (guint i = 0; i < leaks->warnings->len; i++)
        vp_append_line(out, "%s", (const char *)leaks->warnings->pdata[i]);
    gboolean names_processes = has_several_processes(leaks);
    guint32 shown = 0, alike = 0;
    for (guint32 i = 0; i < leaks->growths.len; i++) {
        const VpGrowth *growth = &leaks->growths.at[i];
        const VpThread *thread = &selection->profile->threads.at[growth->thread];
        alike = i && growth[-1].trend == growth->trend ? alike + 1 : 0;
        if (alike >= (growth->trend <= VP_TREND_SEEMING ? MOST_SUSPECTS : MOST_OF_A_TREND))
            continue;
        shown++;
        vp_append_line(out, "  %s%s%s", names_processes ? thread->process_name : "",
                       names_processes ? ": " : "", growth->sentence);
        for (guint k = 0; k < growth->remarks->len; k++)
            vp_append_line(out, "      %s", (const char *)growth->remarks->pdata[k]);
    }
    append_rest(out, leaks->growths.len, shown);
}

static void append_allocators(GString *out, const VpAllocators *allocators)
{
    for (guint32 i = 0; i < MIN(allocators->len, MOST_ALLOCATORS); i++)
        vp_append_line(out, "  %s", allocators->at[i].sentence);
    append_rest(out, allocators->len, MOST_ALLOCATORS);
}

void vp_heap_report_append_allocations(GString *out, const VpSelection *selection)
{
    g_autoptr(VpAllocations) allocations = vp_allocations_new(selection);
    if (!allocations)
        return;
    for (guint32 i = 0; i < MIN(allocations->loops.len, MOST_LOOPS); i++) {
        const VpLoopAllocations *loop = &allocations->loops.at[i];
        if (!i || loop[-1].allocators.len)
            begin_paragraph(out);
        vp_append_line(out, "%s", loop->sentence);
        if (*loop->comparison)
            vp_append_line(out, "  %s", loop->comparison);
        append_allocators(out, &loop->allocators);
    }
    append_rest(out, allocations->loops.len, MOST_LOOPS);
    if (!*allocations->short_lived_sentence)
        return;
    begin_paragraph(out);
    vp_append_line(out, "%s", allocations->short_lived_sentence);
    append_allocators(out, &allocations->short_lived_allocators);
}

static void set_site(JsonObject *object, const VpProfile *profile, guint32 stack)
{
    const VpFrame *frame = vp_profile_stack_frame(profile, stack);
    vp_json_set_function(object, "function", profile, frame->function);
    vp_json_set_text(object, "file", frame->file);
    vp_json_set_id(object, "line", frame->line, frame->line != 0);
}

static void set_bytes(JsonObject *object, const char *key, double bytes, gboolean is_known)
{
    is_known = is_known && fabs(bytes) < 0x1p63;
    vp_json_set_id(object, key, is_known ? llround(bytes) : 0, is_known);
}

static void add_texts(JsonObject *object, const char *key, const GPtrArray *texts)
{
    JsonArray *list = vp_json_add_array(object, key);
    for (guint i = 0; i < texts->len; i++)
        json_array_add_string_element(list, texts->pdata[i]);
}

static void add_growth(JsonArray *list, const VpProfile *profile, const VpGrowth *growth)
{
    static const char *const DOUBTS[] = {NULL,      "few-samples",  "too-short",
                                         "slowing", "missed-frees", "older-blocks"};
    const VpThread *thread = &profile->threads.at[growth->thread];
    JsonObject *object = vp_json_add_element(list);
    vp_json_set_text(object, "trend", vp_trend_name(growth->trend));
    vp_json_set_text(object, "doubt", DOUBTS[growth->doubt]);
    vp_json_set_text(object, "process", thread->process_name);
    json_object_set_int_member(object, "pid", thread->pid);
    set_site(object, profile, growth->stack);
    json_object_set_boolean_member(object, "under", growth->is_under);
    vp_json_set_count(object, "stacks", growth->stacks);
    set_bytes(object, "bytes_per_minute", growth->bytes_per_minute, growth->bytes_per_minute > 0);
    set_bytes(object, "error_per_minute", growth->error_per_minute, growth->bytes_per_minute > 0);
    set_bytes(object, "live_bytes", growth->live_bytes, TRUE);
    set_bytes(object, "grown_bytes", growth->grown_bytes, TRUE);
    set_bytes(object, "peak_bytes", growth->peak_bytes, TRUE);
    set_bytes(object, "allocated_bytes", growth->allocated_bytes, TRUE);
    vp_json_set_count(object, "samples", growth->samples);
    vp_json_set_text(object, "text", growth->sentence);
    add_texts(object, "remarks", growth->remarks);
}

static void set_allocated(JsonObject *object, VpAllocated sum, double divisor)
{
    vp_json_set_number(object, "blocks", sum.blocks / divisor);
    vp_json_set_number(object, "bytes", sum.bytes / divisor);
    vp_json_set_count(object, "samples", sum.samples);
}

static void add_allocators(JsonObject *object, const VpProfile *profile,
                           const VpAllocators *allocators, double divisor)
{
    JsonArray *list = vp_json_add_array(object, "functions");
    for (guint32 i = 0; i < allocators->len; i++) {
        JsonObject *each = vp_json_add_element(list);
        set_site(each, profile, allocators->at[i].stack);
        set_allocated(each, allocators->at[i].sum, divisor);
    }
}

static void add_ticks(JsonObject *loop, const char *key, VpAllocated sum, guint64 ticks)
{
    JsonObject *object = vp_json_add_object(loop, key);
    vp_json_set_count(object, "ticks", ticks);
    set_allocated(object, sum, ticks ? (double)ticks : NAN);
}

static void add_allocations(JsonObject *heap, const VpAllocations *allocations)
{
    const VpProfile *profile = allocations->selection->profile;
    JsonArray *list = vp_json_add_array(heap, "loops");
    for (guint32 i = 0; i < allocations->loops.len; i++) {
        const VpLoopAllocations *loop = &allocations->loops.at[i];
        const VpZoneKind *kind = &profile->zone_kinds.at[profile->loops.at[loop->loop].kind];
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_thread(object, "thread", "tid", profile, loop->thread);
        vp_json_set_text(object, "zone", kind->flags & VP_ZONE_IS_FOUND ? NULL : kind->name);
        add_ticks(object, "punctual", loop->punctual, loop->punctual_ticks);
        add_ticks(object, "late", loop->late, loop->late_ticks);
        add_allocators(object, profile, &loop->allocators,
                       (double)(loop->punctual_ticks + loop->late_ticks));
    }
    set_allocated(vp_json_add_object(heap, "allocated"), allocations->all, 1);
    JsonObject *short_lived = vp_json_add_object(heap, "short_lived");
    set_allocated(short_lived, allocations->short_lived, 1);
    add_allocators(short_lived, profile, &allocations->short_lived_allocators, 1);
}

JsonObject *vp_heap_report_new_verdict(const VpSelection *selection)
{
    g_autoptr(VpLeaks) leaks = vp_leaks_new(selection);
    if (!leaks)
        return NULL;
    JsonObject *heap = json_object_new();
    gboolean is_found = leaks->outcome == VP_LEAKS_FOUND;
    vp_json_set_text(heap, "verdict", vp_leak_outcome_name(leaks->outcome));
    vp_json_set_text(heap, "text", leaks->headline);
    set_bytes(heap, "bytes_per_minute", leaks->bytes_per_minute, is_found);
    set_bytes(heap, "error_per_minute", leaks->error_per_minute, is_found);
    set_bytes(heap, "hidden_per_minute", leaks->hidden_per_minute, TRUE);
    set_bytes(heap, "available_bytes", leaks->available_bytes, TRUE);
    vp_json_set_number(heap, "seconds_left", leaks->seconds_left);
    JsonArray *list = vp_json_add_array(heap, "growths");
    for (guint32 i = 0; i < leaks->growths.len; i++)
        add_growth(list, selection->profile, &leaks->growths.at[i]);
    add_texts(heap, "warnings", leaks->warnings);
    return heap;
}

void vp_heap_report_set_json(JsonObject *root, const VpSelection *selection)
{
    JsonObject *heap = vp_heap_report_new_verdict(selection);
    if (!heap) {
        json_object_set_null_member(root, "heap");
        return;
    }
    g_autoptr(VpAllocations) allocations = vp_allocations_new(selection);
    add_allocations(heap, allocations);
    json_object_set_object_member(root, "heap", heap);
}
