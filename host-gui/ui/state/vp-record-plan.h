/* The record options in the settings, as a request. */
#pragma once

#include "vp-record-request.h"
#include "vp-trust.h"

#include <gio/gio.h>

/* The values of the setting "target". */
typedef enum {
    VP_TARGET_PROCESS,
    VP_TARGET_NAMES,
    VP_TARGET_SYSTEM,
    VP_TARGET_COMMAND,
} VpTarget;

typedef struct {
    VpRecordRequest request; /* points at the lists below */
    GStrv processes;
    GStrv command;
    GStrv events;
    GStrv triggers;
    char *subject; /* a few words for the title */
} VpRecordPlan;

/* `process` is the name or pid chosen from the robot's list, or NULL. */
VpRecordPlan *vp_record_plan_new(GSettings *settings, const char *process, GError **error);
/* Likewise for a watch, which has a rate of its own and no duration. */
VpRecordPlan *vp_record_plan_new_watch(GSettings *settings, const char *process, GError **error);
void vp_record_plan_free(VpRecordPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpRecordPlan, vp_record_plan_free)

/* Changes the options as a trust report advises. `rate_hz` is the rate that it speaks of, or 0. */
void vp_record_options_apply_remedy(GSettings *settings, VpRemedy remedy, guint rate_hz);
