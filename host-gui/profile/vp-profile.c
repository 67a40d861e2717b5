#include "vp-profile-private.h"

#include "vp-heap-events.h"
#include "vp-namesakes.h"
#include "vp-state-events.h"

VpProfile *vp_profile_new(void)
{
    VpProfile *profile = g_atomic_rc_box_new0(VpProfile);
    profile->index = g_new0(struct VpProfileIndex, 1);
    profile->index->strings = vp_strings_new();
    profile->index->info = g_hash_table_new(g_str_hash, g_str_equal);
    profile->index->binary_by_path = g_hash_table_new(NULL, NULL);
    return profile;
}

VpProfile *vp_profile_ref(const VpProfile *profile)
{
    return g_atomic_rc_box_acquire((VpProfile *)profile);
}

VpProfile *vp_profile_share_all_but_zones(const VpProfile *base)
{
    VpProfile *profile = g_atomic_rc_box_dup(sizeof *base, (VpProfile *)base);
    profile->index = g_memdup2(base->index, sizeof *base->index);
    profile->index->base = vp_profile_ref(base);
    profile->index->idle_spells = NULL;
    profile->zone_kinds = (typeof(profile->zone_kinds)){0};
    profile->zones = (typeof(profile->zones)){0};
    profile->loops = (typeof(profile->loops)){0};
    profile->beats = (typeof(profile->beats)){0};
    return profile;
}

static void drop_id_indexes(struct VpProfileIndex *index)
{
    vp_id_index_clear(&index->threads);
    vp_id_index_clear(&index->functions);
    vp_id_index_clear(&index->frames);
    vp_id_index_clear(&index->stacks);
    vp_id_index_clear(&index->zone_kinds);
}

static void clear_profile(gpointer data)
{
    VpProfile *profile = data;
    g_free(profile->zone_kinds.at);
    g_free(profile->zones.at);
    g_free(profile->loops.at);
    g_free(profile->beats.at);
    g_free(profile->index->idle_spells);
    if (profile->index->base) {
        vp_profile_unref(profile->index->base);
        g_free(profile->index);
        return;
    }
    gpointer tables[] = {
        profile->events.at,    profile->threads.at,       profile->binaries.at,
        profile->functions.at, profile->frames.at,        profile->stacks.at,
        profile->samples.at,   profile->losses.at,        profile->tracks.at,
        profile->readings.at,  profile->notices.at,       profile->stack_ends,
        profile->calls,        profile->groups.at,        profile->sample_groups,
        profile->balances.at,  profile->source_stamps.at, profile->zone_watches.at,
        profile->first_names,  profile->reasons.at,       profile->pauses.at,
        profile->turns.at,     profile->holds.at,         profile->priorities.at,
        profile->spells.at,    profile->triggers.at,      profile->blocks.at,
    };
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_free(tables[i]);
    drop_id_indexes(profile->index);
    vp_strings_free(profile->index->strings);
    g_hash_table_unref(profile->index->info);
    g_hash_table_unref(profile->index->binary_by_path);
    g_free(profile->index);
}

void vp_profile_unref(VpProfile *profile)
{
    g_atomic_rc_box_release_full(profile, clear_profile);
}

const char *vp_profile_intern(VpProfile *profile, const char *text)
{
    return vp_strings_intern(profile->index->strings, text);
}

guint32 vp_profile_add_event(VpProfile *profile, const VpEvent *event)
{
    g_warn_if_fail(!(event->flags & (VP_EVENT_OFF_CPU | VP_EVENT_NANOSECONDS | VP_EVENT_HEAP)));
    VpEvent copy = *event;
    copy.name = vp_profile_intern(profile, event->name);
    copy.other_unit = vp_profile_intern(profile, event->other_unit);
    return vp_table_add(profile->events, copy);
}

static gboolean same_thread(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpThread *a = (const VpThread *)table + id, *b = wanted;
    return a->pid == b->pid && a->tid == b->tid && a->name == b->name &&
           a->process_name == b->process_name;
}

guint32 vp_profile_add_thread(VpProfile *profile, const VpThread *thread)
{
    VpThread copy = {thread->pid, thread->tid, vp_profile_intern(profile, thread->name),
                     vp_profile_intern(profile, thread->process_name)};
    guint32 id = vp_id_index_intern(
        &profile->index->threads,
        vp_id_hash((guint64)(guint32)copy.pid << 32 | (guint32)copy.tid, (guintptr)copy.name),
        same_thread, profile->threads.at, &copy, profile->threads.len);
    return id < profile->threads.len ? id : vp_table_add(profile->threads, copy);
}

guint32 vp_profile_add_binary(VpProfile *profile, const VpBinary *binary)
{
    VpBinary copy = *binary;
    const char **strings[] = {&copy.path,      &copy.build_id,   &copy.source, &copy.held,
                              &copy.code_file, &copy.debug_file, &copy.remarks};
    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = vp_profile_intern(profile, *strings[i]);
    /* perf calls anonymous memory "//anon", which is no path. */
    const char *slash = g_str_has_prefix(copy.path, "//") ? NULL : strrchr(copy.path, '/');
    copy.name = slash && slash[1] ? vp_profile_intern(profile, slash + 1) : copy.path;

    guint32 id = vp_table_add(profile->binaries, copy);
    if (!g_hash_table_contains(profile->index->binary_by_path, copy.path))
        g_hash_table_insert(profile->index->binary_by_path, (gpointer)copy.path,
                            GUINT_TO_POINTER(id));
    return id;
}

guint32 vp_profile_binary_for_path(VpProfile *profile, const char *path, enum vp_binary_kind kind)
{
    const char *interned = vp_profile_intern(profile, path);
    gpointer first = NULL;
    if (g_hash_table_lookup_extended(profile->index->binary_by_path, interned, NULL, &first)) {
        for (guint32 id = GPOINTER_TO_UINT(first); id < profile->binaries.len; id++)
            if (profile->binaries.at[id].path == interned && profile->binaries.at[id].kind == kind)
                return id;
    }
    return vp_profile_add_binary(profile, &(VpBinary){.path = path, .kind = kind});
}

static gboolean same_function(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpFunction *a = (const VpFunction *)table + id, *b = wanted;
    return a->binary == b->binary && a->plain_raw_name == b->plain_raw_name &&
           a->origin_file == b->origin_file && a->origin_order == b->origin_order;
}

guint32 vp_profile_add_function(VpProfile *profile, const VpFunction *function)
{
    VpFunction copy = *function;
    copy.origin_file = vp_profile_intern(profile, function->origin_file);
    copy.raw_name = copy.plain_raw_name =
        vp_profile_intern(profile, function->raw_name ? function->raw_name : function->name);
    guint32 id = vp_id_index_intern(
        &profile->index->functions,
        vp_id_hash(copy.binary + (guintptr)copy.origin_file + (copy.origin_order << 20),
                   (guintptr)copy.raw_name),
        same_function, profile->functions.at, &copy, profile->functions.len);
    if (id == profile->functions.len) {
        copy.name = copy.plain_name = vp_profile_intern(profile, function->name);
        copy.file = vp_profile_intern(profile, function->file);
        return vp_table_add(profile->functions, copy);
    }

    /* An inlined copy may have come first, and it has no address of its own. */
    VpFunction *known = &profile->functions.at[id];
    if (!known->file_offset)
        known->file_offset = function->file_offset;
    if (!*known->file && function->file) {
        known->file = vp_profile_intern(profile, function->file);
        known->line = function->line;
    }
    return id;
}

static gboolean same_frame(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpFrame *a = (const VpFrame *)table + id, *b = wanted;
    return a->function == b->function && a->flags == b->flags && a->file_offset == b->file_offset &&
           a->file == b->file && a->line == b->line;
}

guint32 vp_profile_add_frame(VpProfile *profile, const VpFrame *frame)
{
    VpFrame copy = *frame;
    copy.file = vp_profile_intern(profile, frame->file);
    guint32 hash = vp_id_hash((guint64)copy.function << 32 | copy.line, copy.file_offset);
    guint32 id = vp_id_index_intern(&profile->index->frames, hash, same_frame, profile->frames.at,
                                    &copy, profile->frames.len);
    return id < profile->frames.len ? id : vp_table_add(profile->frames, copy);
}

static gboolean same_stack(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpStack *a = (const VpStack *)table + id, *b = wanted;
    return a->parent == b->parent && a->frame == b->frame;
}

guint32 vp_profile_add_stack(VpProfile *profile, guint32 parent, guint32 frame)
{
    VpStack stack = {parent, frame};
    guint32 id = vp_id_index_intern(&profile->index->stacks, vp_id_hash(parent, frame), same_stack,
                                    profile->stacks.at, &stack, profile->stacks.len);
    return id < profile->stacks.len ? id : vp_table_add(profile->stacks, stack);
}

static guint32 add_codeless_stack(VpProfile *profile, const char *name, const char *binary,
                                  guint32 flags)
{
    VpFunction function = {
        .name = name,
        .binary = vp_profile_binary_for_path(profile, binary, VP_BINARY_UNKNOWN),
        .flags = flags,
    };
    VpFrame frame = {.function = vp_profile_add_function(profile, &function)};
    return vp_profile_add_stack(profile, VP_NONE, vp_profile_add_frame(profile, &frame));
}

guint32 vp_profile_unfinished_root(VpProfile *profile)
{
    return add_codeless_stack(profile, VP_UNFINISHED_LABEL, VP_UNKNOWN_NAME, VP_FUNCTION_LABEL);
}

guint32 vp_profile_unsampled_stack(VpProfile *profile)
{
    return add_codeless_stack(profile, VP_UNSAMPLED_LABEL, VP_UNSAMPLED_LABEL, VP_FUNCTION_LABEL);
}

guint32 vp_profile_unknown_stack(VpProfile *profile)
{
    return add_codeless_stack(profile, VP_UNKNOWN_NAME, VP_UNKNOWN_NAME, VP_FUNCTION_UNNAMED);
}

guint32 vp_profile_add_track(VpProfile *profile, const VpTrack *track)
{
    VpTrack copy = {track->kind, track->index, vp_profile_intern(profile, track->name)};
    return vp_table_add(profile->tracks, copy);
}

static gboolean same_zone_kind(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpZoneKind *a = (const VpZoneKind *)table + id, *b = wanted;
    return a->name == b->name && a->flags == b->flags && a->budget_ns == b->budget_ns;
}

guint32 vp_profile_add_zone_kind(VpProfile *profile, const VpZoneKind *kind)
{
    VpZoneKind copy = {vp_profile_intern(profile, kind->name), kind->flags & ~VP_ZONE_IS_FOUND,
                       kind->budget_ns};
    guint32 id = vp_id_index_intern(&profile->index->zone_kinds,
                                    vp_id_hash(copy.budget_ns, (guintptr)copy.name), same_zone_kind,
                                    profile->zone_kinds.at, &copy, profile->zone_kinds.len);
    return id < profile->zone_kinds.len ? id : vp_table_add(profile->zone_kinds, copy);
}

guint32 vp_profile_add_reason(VpProfile *profile, const VpReason *reason)
{
    VpReason copy = *reason;
    copy.call = vp_profile_intern(profile, reason->call);
    copy.object = vp_profile_intern(profile, reason->object);
    return vp_table_add(profile->reasons, copy);
}

void vp_profile_add_sample(VpProfile *profile, const VpSample *sample)
{
    vp_table_add(profile->samples, *sample);
}

void vp_profile_add_block(VpProfile *profile, const VpBlock *block)
{
    vp_table_add(profile->blocks, *block);
}

void vp_profile_add_loss(VpProfile *profile, const VpLoss *loss)
{
    vp_table_add(profile->losses, *loss);
}

void vp_profile_add_reading(VpProfile *profile, const VpReading *reading)
{
    vp_table_add(profile->readings, *reading);
}

void vp_profile_add_zone(VpProfile *profile, const VpZone *zone)
{
    vp_table_add(profile->zones, *zone);
}

void vp_profile_add_source_stamp(VpProfile *profile, const VpSourceStamp *stamp)
{
    VpSourceStamp copy = {stamp->binary, vp_profile_intern(profile, stamp->path),
                          vp_profile_intern(profile, stamp->md5), stamp->built_unix_ns};
    vp_table_add(profile->source_stamps, copy);
}

void vp_profile_add_trigger(VpProfile *profile, const VpTrigger *trigger)
{
    VpTrigger copy = *trigger;
    copy.subject = vp_profile_intern(profile, trigger->subject);
    copy.to_ns = MAX(copy.to_ns, copy.from_ns);
    vp_table_add(profile->triggers, copy);
}

void vp_profile_add_notice(VpProfile *profile, enum vp_notice_level level, const char *code,
                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    VpNotice notice = {level, vp_profile_intern(profile, code),
                       vp_profile_intern(profile, message)};
    vp_table_add(profile->notices, notice);
}

gboolean vp_profile_has_notice(const VpProfile *profile, const char *code)
{
    for (guint32 i = 0; i < profile->notices.len; i++)
        if (g_str_equal(profile->notices.at[i].code, code))
            return TRUE;
    return FALSE;
}

void vp_profile_set_info(VpProfile *profile, const char *key, const char *value)
{
    g_hash_table_insert(profile->index->info, (gpointer)vp_profile_intern(profile, key),
                        (gpointer)vp_profile_intern(profile, value));
}

void vp_profile_set_info_number(VpProfile *profile, const char *key, guint64 value)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, value);
    vp_profile_set_info(profile, key, text);
}

const char *vp_profile_get_info(const VpProfile *profile, const char *key)
{
    return g_hash_table_lookup(profile->index->info, key);
}

gboolean vp_profile_get_info_number(const VpProfile *profile, const char *key, guint64 *value)
{
    const char *text = vp_profile_get_info(profile, key);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, value, NULL);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **vp_profile_list_info(const VpProfile *profile)
{
    guint count = 0;
    gpointer *keys = g_hash_table_get_keys_as_array(profile->index->info, &count);
    qsort(keys, count, sizeof *keys, compare_keys);
    return (const char **)keys;
}

#define COPY_PLAIN_TABLE(to, from)                                                                 \
    ((to).at = g_memdup2((from).at, (from).len * sizeof *(from).at),                               \
     (to).len = (to).capacity = (from).len)

static void copy_samples(VpProfile *copy, const VpProfile *profile)
{
    if (!profile->blocks.len)
        COPY_PLAIN_TABLE(copy->samples, profile->samples);
    for (guint32 i = 0; profile->blocks.len && i < profile->samples.len; i++)
        if (!profile->events.at[profile->samples.at[i].event].heap)
            vp_profile_add_sample(copy, &profile->samples.at[i]);
}

VpProfile *vp_profile_copy_without_stacks(const VpProfile *profile)
{
    VpProfile *copy = vp_profile_new();
    for (guint32 i = 0; i < profile->events.len; i++)
        vp_profile_add_event(copy, &profile->events.at[i]);
    for (guint32 i = 0; i < profile->threads.len; i++)
        vp_profile_add_thread(copy, &profile->threads.at[i]);
    for (guint32 i = 0; i < profile->binaries.len; i++)
        vp_profile_add_binary(copy, &profile->binaries.at[i]);
    for (guint32 i = 0; i < profile->tracks.len; i++)
        vp_profile_add_track(copy, &profile->tracks.at[i]);
    for (guint32 i = 0; i < profile->zone_kinds.len; i++)
        vp_profile_add_zone_kind(copy, &profile->zone_kinds.at[i]);
    for (guint32 i = 0; i < profile->notices.len; i++) {
        const VpNotice *notice = &profile->notices.at[i];
        vp_profile_add_notice(copy, notice->level, notice->code, "%s", notice->message);
    }
    for (guint32 i = 0; i < profile->source_stamps.len; i++)
        vp_profile_add_source_stamp(copy, &profile->source_stamps.at[i]);
    for (guint32 i = 0; i < profile->triggers.len; i++)
        vp_profile_add_trigger(copy, &profile->triggers.at[i]);
    for (guint32 i = 0; i < profile->reasons.len; i++)
        vp_profile_add_reason(copy, &profile->reasons.at[i]);
    g_autofree const char **keys = vp_profile_list_info(profile);
    for (const char **key = keys; *key; key++)
        vp_profile_set_info(copy, *key, vp_profile_get_info(profile, *key));
    copy->has_placed_unsampled = profile->has_placed_unsampled;
    copy_samples(copy, profile);
    COPY_PLAIN_TABLE(copy->blocks, profile->blocks);
    COPY_PLAIN_TABLE(copy->losses, profile->losses);
    COPY_PLAIN_TABLE(copy->balances, profile->balances);
    COPY_PLAIN_TABLE(copy->readings, profile->readings);
    COPY_PLAIN_TABLE(copy->zones, profile->zones);
    COPY_PLAIN_TABLE(copy->zone_watches, profile->zone_watches);
    COPY_PLAIN_TABLE(copy->pauses, profile->pauses);
    COPY_PLAIN_TABLE(copy->turns, profile->turns);
    COPY_PLAIN_TABLE(copy->holds, profile->holds);
    COPY_PLAIN_TABLE(copy->priorities, profile->priorities);
    return copy;
}

/* These all start with their time. */
G_STATIC_ASSERT(offsetof(VpSample, time_ns) == 0 && offsetof(VpReading, time_ns) == 0 &&
                offsetof(VpPause, from_ns) == 0 && offsetof(VpHold, time_ns) == 0 &&
                offsetof(VpPriority, time_ns) == 0 && offsetof(VpBlock, born_ns) == 0);

static int compare_times(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

static int compare_zones(gconstpointer a, gconstpointer b, gpointer unused)
{
    const VpZone *first = a, *second = b;
    int by_start = VP_COMPARE(first->start_ns, second->start_ns);
    return by_start ? by_start : VP_COMPARE(first->depth, second->depth);
}

static int compare_turns(gconstpointer a, gconstpointer b, gpointer unused)
{
    const VpTurn *first = a, *second = b;
    return VP_COMPARE(first->cpu, second->cpu) ?: VP_COMPARE(first->from_ns, second->from_ns);
}

#define SORT_TABLE(table, compare) sort_stably((table).at, (table).len, sizeof *(table).at, compare)

static void sort_stably(gpointer entries, guint32 len, gsize size, GCompareDataFunc compare)
{
    for (guint32 i = 1; i < len; i++) {
        const char *entry = (const char *)entries + i * size;
        if (compare(entry - size, entry, NULL) > 0) {
            g_qsort_with_data(entries, (int)len, size, compare, NULL);
            return;
        }
    }
}

void vp_profile_sort_zones(VpProfile *profile)
{
    SORT_TABLE(profile->zones, compare_zones);
}

static void widen_span(VpProfile *profile, guint64 time_ns)
{
    if (!time_ns)
        return;
    profile->start_ns = profile->start_ns ? MIN(profile->start_ns, time_ns) : time_ns;
    profile->end_ns = MAX(profile->end_ns, time_ns);
}

static void find_span(VpProfile *profile)
{
    guint64 stated_ns = 0, older_ns = 0;
    if (vp_profile_get_info_number(profile, "start_ns", &older_ns))
        widen_span(profile, older_ns);
    if (vp_profile_get_info_number(profile, "end_ns", &stated_ns))
        widen_span(profile, stated_ns);
    for (guint32 i = 0; i < profile->samples.len; i++)
        widen_span(profile, profile->samples.at[i].time_ns);
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        widen_span(profile, block->flags & VP_BLOCK_WITNESSED ? block->born_ns
                                                              : MAX(block->born_ns, older_ns));
        if (block->ended_ns != VP_STILL_LIVE)
            widen_span(profile, MAX(block->ended_ns, older_ns));
    }
}

static void renumber_stacks(VpProfile *profile)
{
    guint32 count = profile->stacks.len;
    g_autofree VpStack *old = profile->stacks.at;
    /* By old id: how many stacks grow from it, and once it is placed, the id for its next child. */
    g_autofree guint32 *room = g_new0(guint32, count);
    for (guint32 id = count; id-- > 0;)
        if (old[id].parent != VP_NONE)
            room[old[id].parent] += room[id] + 1;

    profile->stacks.at = g_new(VpStack, count);
    profile->stacks.capacity = count;
    profile->stack_ends = g_new(guint32, count);
    for (guint32 id = 0, next_root = 0; id < count; id++) {
        guint32 parent = old[id].parent;
        guint32 *next = parent == VP_NONE ? &next_root : &room[parent];
        guint32 new_id = *next;
        *next += room[id] + 1;
        room[id] = new_id + 1;
        profile->stack_ends[new_id] = *next;
        profile->stacks.at[new_id] =
            (VpStack){parent == VP_NONE ? VP_NONE : old[parent].parent, old[id].frame};
        old[id].parent = new_id; /* where its children and samples look it up */
    }
    for (guint32 i = 0; i < profile->samples.len; i++)
        profile->samples.at[i].stack = old[profile->samples.at[i].stack].parent;
    for (guint32 i = 0; i < profile->blocks.len; i++)
        profile->blocks.at[i].stack = old[profile->blocks.at[i].stack].parent;
}

static void note_calls(VpProfile *profile)
{
    g_autofree VpCall *by_frame = g_new(VpCall, profile->frames.len);
    for (guint32 id = 0; id < profile->frames.len; id++) {
        const VpFrame *frame = &profile->frames.at[id];
        by_frame[id] = (VpCall){frame->function, (frame->flags & VP_FRAME_INLINED) != 0};
    }
    profile->calls = g_new(VpCall, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++)
        profile->calls[id] = by_frame[profile->stacks.at[id].frame];
}

static void find_first_names(VpProfile *profile)
{
    profile->first_names = g_new(guint32, profile->threads.len);
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        gpointer tid = GINT_TO_POINTER(profile->threads.at[i].tid);
        if (profile->threads.at[i].tid < 0 || !g_hash_table_contains(by_tid, tid))
            g_hash_table_insert(by_tid, tid, GUINT_TO_POINTER(i));
        profile->first_names[i] = GPOINTER_TO_UINT(g_hash_table_lookup(by_tid, tid));
    }
}

void vp_profile_finish(VpProfile *profile)
{
    vp_profile_add_heap_events(profile);
    vp_profile_add_state_events(profile);
    drop_id_indexes(profile->index);
    vp_namesakes_tag(profile);
    renumber_stacks(profile);
    note_calls(profile);
    vp_profile_trim_block_stacks(profile);
    find_first_names(profile);
    SORT_TABLE(profile->samples, compare_times);
    SORT_TABLE(profile->blocks, compare_times);
    SORT_TABLE(profile->readings, compare_times);
    vp_profile_sort_zones(profile);
    SORT_TABLE(profile->pauses, compare_times);
    SORT_TABLE(profile->turns, compare_turns);
    SORT_TABLE(profile->holds, compare_times);
    SORT_TABLE(profile->priorities, compare_times);
    vp_profile_find_spells(profile);

    find_span(profile);
    if (vp_profile_fit_waits(profile))
        SORT_TABLE(profile->samples, compare_times);
    if (vp_profile_lay_out_intervals(profile))
        SORT_TABLE(profile->samples, compare_times);
    vp_profile_group_samples(profile);
    vp_profile_find_loops(profile, NULL);
}

guint32 vp_profile_default_event(const VpProfile *profile)
{
    guint32 first_of_points = VP_NONE, first = VP_NONE;
    for (guint32 i = 0; i < profile->samples.len && first_of_points != 0; i++) {
        guint32 event = profile->samples.at[i].event;
        first = MIN(first, event);
        if (profile->events.at[event].shape == VP_SHAPE_POINT)
            first_of_points = MIN(first_of_points, event);
    }
    if (first_of_points != VP_NONE)
        return first_of_points;
    return first != VP_NONE ? first : 0;
}

guint32 vp_profile_wait_event(const VpProfile *profile)
{
    for (guint32 i = 0; i < profile->events.len; i++)
        if (vp_event_lasts(&profile->events.at[i]))
            return i;
    return VP_NONE;
}

const VpEvent *vp_profile_event(const VpProfile *profile, guint32 event)
{
    static const VpEvent none = {""};
    return event < profile->events.len ? &profile->events.at[event] : &none;
}

const VpBalance *vp_balance_of_event(const VpProfile *profile, guint32 event)
{
    for (guint32 i = 0; i < profile->balances.len; i++)
        if (profile->balances.at[i].scope == VP_BALANCE_EVENT &&
            profile->balances.at[i].event == event)
            return &profile->balances.at[i];
    return NULL;
}
