/* Shares a thread's running time out among its CPU samples. */
#pragma once

#include "vp-lives.h"

typedef struct {
    const VpStint *runs; /* by time */
    guint32 run_count;
    const VpSample *const *samples; /* by time, and taken in or between the runs */
    guint32 sample_count;
    double ns_per_period; /* 0 if unknown: then the samples stand for all of the time */
    gboolean sees_all;    /* the event leaves no code out, so a small gap is chance */
} VpRunningTime;

/* A part of a run, and the sample that stands for it, or NULL. */
typedef void (*VpShareFunc)(const VpStint *run, VpInterval time, const VpSample *sample,
                            gpointer data);

/* Tells of every moment of the runs once, in order. A sample's parts follow each other. */
void vp_running_time_share_out(const VpRunningTime *running, VpShareFunc func, gpointer data);
