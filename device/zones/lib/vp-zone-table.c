#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "vp-zone-table.h"

#include <inttypes.h>
#include <string.h>

enum {
    ANY_THREAD = -1
};

/* The tallies that hold runs, as they were when the reading began. */
struct entries {
    const struct vp_zone_region *region;
    unsigned count;
    struct entry {
        int32_t tid;
        uint16_t kind, tally;
    } at[VP_ZONE_MAX_TALLIES];
};

void vp_zone_print_text(FILE *out, const char *text, size_t size)
{
    unsigned char previous = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)VP_LOAD(text[i]);
        if (!byte)
            break;
        bool ends_c1_control = previous == 0xc2 && byte < 0xa0;
        putc(byte < ' ' || byte == 0x7f || ends_c1_control ? '?' : byte, out);
        previous = byte;
    }
}

static void list_entries(struct entries *entries, const struct vp_zone_region *region)
{
    entries->region = region;
    entries->count = 0;
    for (unsigned i = 0; i < VP_ZONE_MAX_TALLIES; i++) {
        const struct vp_zone_label *label = &region->labels[i];
        if (VP_ACQUIRE(label->state) < VP_ZONE_TALLY_LIVE ||
            VP_ACQUIRE(label->epoch) != VP_LOAD(region->epoch))
            continue;
        struct entry entry = {VP_LOAD(label->tid), (uint16_t)VP_LOAD(label->kind), (uint16_t)i};
        if (entry.tid >= 0)
            entries->at[entries->count++] = entry;
    }
}

static bool is_alike(const struct entry *entry, int32_t tid, uint16_t kind)
{
    return (tid == ANY_THREAD || entry->tid == tid) && (!kind || entry->kind == kind);
}

/* A kind of 0 is any. */
static bool is_first(const struct entries *entries, unsigned index, int32_t tid, uint16_t kind)
{
    unsigned first = 0;
    while (first < entries->count && !is_alike(&entries->at[first], tid, kind))
        first++;
    return first == index;
}

static struct vp_zone_summary summarize(const struct entries *entries, int32_t tid, uint16_t kind)
{
    struct vp_zone_tally sum;
    vp_zone_tally_reset(&sum);
    for (unsigned i = 0; i < entries->count; i++)
        if (is_alike(&entries->at[i], tid, kind))
            vp_zone_tally_merge(&sum, &entries->region->tallies[entries->at[i].tally]);
    return vp_zone_tally_summarize(&sum);
}

static void print_row(const struct entries *entries, int32_t tid, uint16_t number, FILE *out)
{
    struct vp_zone_kind kind;
    struct vp_zone_summary runs = summarize(entries, tid, number);
    if (!runs.count || !vp_zone_region_kind(entries->region, number, &kind))
        return;
    fprintf(out, "%9" PRIu64 " %11.3f %11.3f", runs.count, 1e-6 * runs.total,
            1e-6 * runs.self_total);
    uint64_t times[] = {runs.total / runs.count, runs.min, runs.p50, runs.p90, runs.p99, runs.max};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        fprintf(out, " %9.4f", 1e-6 * times[i]);
    if (kind.budget_ns)
        fprintf(out, " %5" PRIu64 "  ", runs.late);
    else
        fprintf(out, " %5s  ", "-");
    vp_zone_print_text(out, entries->region->names + kind.name_offset, kind.name_length);
    if (kind.budget_ns)
        fprintf(out, " (budget %g ms)", 1e-6 * kind.budget_ns);
    fputs(kind.options & VP_ZONE_CPU_TIME ? " (CPU time)\n" : "\n", out);
}

static void print_rows(const struct entries *entries, int32_t tid, FILE *out)
{
    fprintf(out, "%9s %11s %11s %9s %9s %9s %9s %9s %9s %5s  %s\n", "Count", "Total ms", "Self ms",
            "Mean", "Min", "p50", "p90", "p99", "Max", "Late", "Zone");
    for (unsigned i = 0; i < entries->count; i++)
        if (is_first(entries, i, tid, entries->at[i].kind))
            print_row(entries, tid, entries->at[i].kind, out);
}

static void print_thread(const struct entries *entries, const struct entry *first, FILE *out)
{
    if (first->tid) {
        fputs("Thread ", out);
        vp_zone_print_text(out, entries->region->labels[first->tally].thread_name,
                           VP_ZONE_THREAD_NAME_SIZE);
        fprintf(out, " (%" PRId32 ")\n", first->tid);
    } else {
        fputs("Other threads that have ended\n", out);
    }
    print_rows(entries, first->tid, out);
}

void vp_zone_table_print(const struct vp_zone_region *region, FILE *out)
{
    struct entries entries;
    list_entries(&entries, region);
    for (unsigned i = 0; i < entries.count; i++)
        if (is_first(&entries, i, entries.at[i].tid, 0))
            print_thread(&entries, &entries.at[i], out);
    fputs(entries.count ? "All threads\n" : "No zones have been collected.\n", out);
    if (entries.count)
        print_rows(&entries, ANY_THREAD, out);

    uint32_t untallied = VP_LOAD(region->untallied), unmatched = VP_LOAD(region->unmatched);
    if (untallied)
        fprintf(out, "Runs dropped for want of room: %" PRIu32 "\n", untallied);
    if (unmatched)
        fprintf(out, "Ends without a beginning: %" PRIu32 "\n", unmatched);
}

struct vp_zone_summary vp_zone_table_find(const struct vp_zone_region *region, const char *name)
{
    struct entries entries;
    list_entries(&entries, region);
    struct vp_zone_tally sum;
    vp_zone_tally_reset(&sum);
    size_t length = strlen(name);
    for (unsigned i = 0; i < entries.count; i++) {
        struct vp_zone_kind kind;
        if (vp_zone_region_kind(region, entries.at[i].kind, &kind) && kind.name_length == length &&
            memcmp(region->names + kind.name_offset, name, length) == 0)
            vp_zone_tally_merge(&sum, &region->tallies[entries.at[i].tally]);
    }
    return vp_zone_tally_summarize(&sum);
}
