/* What to record. Borrows its strings; zeroed fields mean the recorder's defaults. */
#pragma once

#include <glib.h>

typedef struct {
    /* One of these three. */
    const char *const *processes; /* names or pids */
    gboolean whole_system;
    const char *const *command;

    gboolean wait;     /* for a named process to start, and follow it through restarts */
    double duration_s; /* 0: until stopped, or the target ends */
    guint frequency_hz;
    guint64 period;            /* a fixed period in place of a frequency */
    const char *const *events; /* in perf's spelling */
    gboolean off_cpu;
    guint stack_size;
    gboolean raw_stacks;
    gboolean keep_cores_online;
    guint cpu_ceiling_percent; /* of one core */
} VpRecordRequest;

/* The recorder's arguments. */
GStrv vp_record_request_to_args(const VpRecordRequest *request);
