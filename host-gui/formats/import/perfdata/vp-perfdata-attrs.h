/* The events of a perf.data, and the layout that they give its records. */
#pragma once

#include "vp-profile.h"
#include "vp-reader.h"

#include <linux/perf_event.h>

/* PERF_FORMAT_LOST, which older headers lack. */
#define VP_FORMAT_LOST (1U << 4)

typedef struct VpAttrs VpAttrs;

/* Each attr becomes the event with the same number in `profile`, which is borrowed. */
VpAttrs *vp_attrs_new(VpProfile *profile);
void vp_attrs_free(VpAttrs *attrs);

/* From an attr of any age, and an array of its ids. */
void vp_attrs_add(VpAttrs *attrs, struct vp_reader attr, struct vp_reader ids);
void vp_attrs_add_id(VpAttrs *attrs, guint64 event, guint64 id);
/* VP_NONE for an unknown id. */
guint32 vp_attrs_find(const VpAttrs *attrs, guint64 id);
const struct perf_event_attr *vp_attrs_get(const VpAttrs *attrs, guint32 event);

/* These ignore events that do not exist. The second yields to any name given by the first. */
void vp_attrs_name(VpAttrs *attrs, guint32 event, const char *name);
void vp_attrs_name_config(VpAttrs *attrs, guint32 type, guint64 config, const char *name);

/* What the kernel appends to a record, or begins a sample with. */
typedef struct {
    guint32 event; /* VP_NONE if its id is unknown */
    gint32 pid;    /* -1 if absent */
    gint32 tid;
    guint64 time_ns; /* 0 if absent */
} VpRecordId;

/* There must be an event. */
VpRecordId vp_attrs_identify(const VpAttrs *attrs, guint32 type, struct vp_reader body);

typedef struct {
    VpRecordId id;
    guint64 ip; /* 0 if absent */
    guint64 period;
    guint16 cpu;
    struct vp_reader chain;
    guint64 regs_abi;
    struct vp_reader regs;
    struct vp_reader stack;
    gboolean stack_filled;
} VpRawSample;

/* FALSE if the body is too short for the event's fields. The sample borrows from it. */
gboolean vp_attrs_read_sample(const VpAttrs *attrs, guint32 event, struct vp_reader body,
                              VpRawSample *sample);
