#include "vp-perfdata-attrs.h"

#include "vp-perf-names.h"

/* Newer than some systems' headers. */
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

typedef struct {
    struct perf_event_attr attr;
    gboolean named;
} Attr;

typedef struct {
    guint64 id; /* first, as the hash table's key */
    guint32 event;
} Id;

struct VpAttrs {
    VpProfile *profile;
    VP_TABLE(Attr) all;
    GHashTable *ids;
};

VpAttrs *vp_attrs_new(VpProfile *profile)
{
    VpAttrs *attrs = g_new0(VpAttrs, 1);
    attrs->profile = profile;
    attrs->ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return attrs;
}

void vp_attrs_free(VpAttrs *attrs)
{
    g_hash_table_unref(attrs->ids);
    g_free(attrs->all.at);
    g_free(attrs);
}

void vp_attrs_add(VpAttrs *attrs, struct vp_reader attr, struct vp_reader ids)
{
    Attr added = {0};
    memcpy(&added.attr, attr.at, MIN(vp_reader_left(&attr), sizeof added.attr));
    guint32 number = vp_table_add(attrs->all, added);
    while (vp_reader_left(&ids) >= sizeof(guint64))
        vp_attrs_add_id(attrs, number, vp_reader_u64(&ids));

    VpEvent event = {
        .type = added.attr.type,
        .config = added.attr.config,
        .frequency = added.attr.freq ? added.attr.sample_freq : 0,
        .period = added.attr.freq ? 0 : added.attr.sample_period,
        .flags = (added.attr.exclude_user ? 0 : VP_EVENT_USER) |
                 (added.attr.exclude_kernel ? 0 : VP_EVENT_KERNEL),
    };
    g_autofree char *name = vp_event_make_name(&event);
    event.name = name;
    event.unit = vp_event_from_name(name).unit;
    vp_profile_add_event(attrs->profile, &event);
}

void vp_attrs_add_id(VpAttrs *attrs, guint64 event, guint64 id)
{
    if (event < attrs->all.len)
        g_hash_table_add(attrs->ids, g_memdup2(&(Id){id, event}, sizeof(Id)));
}

guint32 vp_attrs_find(const VpAttrs *attrs, guint64 id)
{
    const Id *found = g_hash_table_lookup(attrs->ids, &id);
    return found ? found->event : VP_NONE;
}

const struct perf_event_attr *vp_attrs_get(const VpAttrs *attrs, guint32 event)
{
    return &attrs->all.at[event].attr;
}

void vp_attrs_name(VpAttrs *attrs, guint32 event, const char *name)
{
    if (event >= attrs->all.len || !*name)
        return;
    attrs->all.at[event].named = TRUE;
    VpEvent *named = &attrs->profile->events.at[event];
    named->name = vp_profile_intern(attrs->profile, name);
    VpEvent meant = vp_event_from_name(name);
    if (meant.unit != VP_UNIT_COUNT) {
        named->unit = meant.unit;
        named->shape = meant.shape;
    }
}

void vp_attrs_name_config(VpAttrs *attrs, guint32 type, guint64 config, const char *name)
{
    for (guint32 event = 0; event < attrs->all.len; event++) {
        const Attr *each = &attrs->all.at[event];
        if (each->named || each->attr.type != type || each->attr.config != config)
            continue;
        /* The name is of the kind of event, so it lacks this one's modifier. */
        const char *suffix =
            strchr(name, ':') ? "" : vp_event_space_suffix(&attrs->profile->events.at[event]);
        g_autofree char *whole = g_strconcat(name, *name ? suffix : "", NULL);
        vp_attrs_name(attrs, event, whole);
    }
}

static guint64 size_of_fields(guint64 fields)
{
    return sizeof(guint64) * (guint64)__builtin_popcountll(fields);
}

static guint64 take_if(struct vp_reader *body, guint64 present)
{
    return present ? vp_reader_u64(body) : 0;
}

static void skip_array(struct vp_reader *body, guint64 count, guint64 entry_size)
{
    vp_reader_bytes(body, MIN(count, G_MAXUINT32) * entry_size);
}

static void keep_last(struct vp_reader *body, guint64 size)
{
    vp_reader_bytes(body, vp_reader_left(body) - size);
}

/* The id is at the same place for all events of a file. */
static guint32 find_event(const VpAttrs *attrs, guint32 type, struct vp_reader body)
{
    guint64 fields = attrs->all.at[0].attr.sample_type;
    if (attrs->all.len == 1 || !(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    guint64 before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    guint64 after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    if (fields & PERF_SAMPLE_IDENTIFIER)
        before = after = 0;
    if (type == PERF_RECORD_SAMPLE)
        vp_reader_bytes(&body, size_of_fields(fields & before));
    else
        keep_last(&body, size_of_fields(fields & after) + sizeof(guint64));
    guint64 id = vp_reader_u64(&body);
    return id ? vp_attrs_find(attrs, id) : 0; /* the recorder's own records have none */
}

static void read_task_and_time(struct vp_reader *body, guint64 fields, VpRecordId *id)
{
    id->pid = fields & PERF_SAMPLE_TID ? (gint32)vp_reader_u32(body) : -1;
    id->tid = fields & PERF_SAMPLE_TID ? (gint32)vp_reader_u32(body) : -1;
    id->time_ns = take_if(body, fields & PERF_SAMPLE_TIME);
}

VpRecordId vp_attrs_identify(const VpAttrs *attrs, guint32 type, struct vp_reader body)
{
    enum {
        TRAILER = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                  PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER
    };
    if (type != PERF_RECORD_SAMPLE && !attrs->all.at[0].attr.sample_id_all)
        return (VpRecordId){0, -1, -1, 0};
    VpRecordId id = {find_event(attrs, type, body)};
    guint64 fields = attrs->all.at[id.event == VP_NONE ? 0 : id.event].attr.sample_type;
    if (type == PERF_RECORD_SAMPLE)
        vp_reader_bytes(&body, size_of_fields(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)));
    else
        keep_last(&body, size_of_fields(fields & TRAILER));
    read_task_and_time(&body, fields, &id);
    return id;
}

static void skip_counters(struct vp_reader *body, guint64 format)
{
    guint64 count = format & PERF_FORMAT_GROUP ? vp_reader_u64(body) : 1;
    vp_reader_bytes(body, size_of_fields(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING)));
    skip_array(body, count,
               sizeof(guint64) + size_of_fields(format & (PERF_FORMAT_ID | VP_FORMAT_LOST)));
}

static void skip_branches(struct vp_reader *body, guint64 kinds)
{
    guint64 count = vp_reader_u64(body);
    take_if(body, kinds & BRANCH_HW_INDEX);
    skip_array(body, count, 3 * sizeof(guint64) + size_of_fields(kinds & BRANCH_COUNTERS));
}

static void read_stack(struct vp_reader *body, VpRawSample *sample)
{
    guint64 room = vp_reader_u64(body);
    struct vp_reader copy = vp_reader_sub(body, room);
    guint64 used = take_if(body, room);
    sample->stack = vp_reader_sub(&copy, MIN(used, room));
    sample->stack_filled = room && used >= room;
}

gboolean vp_attrs_read_sample(const VpAttrs *attrs, guint32 event, struct vp_reader body,
                              VpRawSample *sample)
{
    const struct perf_event_attr *attr = vp_attrs_get(attrs, event);
    guint64 fields = attr->sample_type;
    struct vp_reader none = vp_reader_make(NULL, 0);
    *sample = (VpRawSample){.id.event = event, .chain = none, .regs = none, .stack = none};

    take_if(&body, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_if(&body, fields & PERF_SAMPLE_IP);
    read_task_and_time(&body, fields, &sample->id);
    vp_reader_bytes(&body, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                                    PERF_SAMPLE_STREAM_ID)));
    sample->cpu = fields & PERF_SAMPLE_CPU ? (guint16)vp_reader_u64(&body) : VP_CPU_UNKNOWN;
    sample->period = fields & PERF_SAMPLE_PERIOD ? vp_reader_u64(&body) : attr->sample_period;
    if (fields & PERF_SAMPLE_READ)
        skip_counters(&body, attr->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN) {
        guint64 count = vp_reader_u64(&body);
        sample->chain = vp_reader_sub(&body, MIN(count, G_MAXUINT32) * sizeof(guint64));
    }
    if (fields & PERF_SAMPLE_RAW)
        vp_reader_bytes(&body, vp_reader_u32(&body));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&body, attr->branch_sample_type);
    sample->regs_abi = take_if(&body, fields & PERF_SAMPLE_REGS_USER);
    if (sample->regs_abi)
        sample->regs = vp_reader_sub(&body, size_of_fields(attr->sample_regs_user));
    if (fields & PERF_SAMPLE_STACK_USER)
        read_stack(&body, sample);
    return !body.failed;
}
