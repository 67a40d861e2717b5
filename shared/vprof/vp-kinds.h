/* What both ends call things. The numbers are stored in .vprof files: append only. */
#pragma once

enum vp_event_flag {
    VP_EVENT_USER = 1 << 0,   /* counts in user code */
    VP_EVENT_KERNEL = 1 << 1, /* counts in the kernel */
    /* A sample is a wait: it starts at the sample's time and lasts its period, in nanoseconds. */
    VP_EVENT_OFF_CPU = 1 << 2,
    VP_EVENT_NANOSECONDS = 1 << 3, /* periods are times */
    VP_EVENT_ESTIMATED = 1 << 4,   /* periods are inferred, not measured */
};

enum vp_binary_kind {
    VP_BINARY_FILE = 0,
    VP_BINARY_KERNEL = 1,    /* the kernel or a module; offsets are runtime addresses */
    VP_BINARY_PROVIDED = 2,  /* [vdso], [vectors], [sigpage] */
    VP_BINARY_ANONYMOUS = 3, /* generated or unpacked code; offsets are runtime addresses */
    VP_BINARY_UNKNOWN = 4,   /* no mapping; offsets are runtime addresses */
};

enum vp_notice_level {
    VP_NOTICE_INFO = 0,
    VP_NOTICE_WARNING = 1,
    VP_NOTICE_ERROR = 2,
};

enum vp_loss_kind {
    VP_LOSS_RING = 0,        /* samples that the kernel's ring had no room for */
    VP_LOSS_LINK = 1,        /* samples that the recorder dropped behind a slow link */
    VP_LOSS_THROTTLE = 2,    /* times that the kernel paused the event */
    VP_LOSS_STACK_BYTES = 3, /* unfinished samples sent without their stack, over the budget */
    VP_LOSS_ZONES = 4,       /* zones that a process had no room for */
    VP_LOSS_UNWATCHED = 5,   /* stretches in which a core or a process had no events yet */
    VP_LOSS_REMAINDERS = 6,  /* periods that were cut short on each core by their thread's end */
    VP_LOSS_KIND_COUNT
};

/* Whose CPU time an entry of the kernel's accounts holds. */
enum vp_account_kind {
    VP_ACCOUNT_THREAD = 0,
    VP_ACCOUNT_REST = 1,          /* a process less its live threads: only what rounding leaves */
    VP_ACCOUNT_ENDED_THREADS = 2, /* likewise, where threads have ended */
    VP_ACCOUNT_ENDED_PROCESSES = 3,
    VP_ACCOUNT_KIND_COUNT
};

enum vp_accounts_flag {
    VP_ACCOUNTS_BY_CORES = 1 << 0,    /* events on the cores sampled all processes meanwhile */
    VP_ACCOUNTS_SEES_KERNEL = 1 << 1, /* clocks counted their samples in code that they leave out */
};

enum vp_track_kind {
    VP_TRACK_LOAD = 0,            /* per mille of one core */
    VP_TRACK_FREQUENCY = 1,       /* kHz */
    VP_TRACK_ONLINE = 2,          /* 0 or 1 */
    VP_TRACK_TEMPERATURE = 3,     /* thousandths of a degree Celsius */
    VP_TRACK_MEMORY = 4,          /* resident KiB */
    VP_TRACK_COUNTER = 5,         /* a program's own */
    VP_TRACK_FREQUENCY_LIMIT = 6, /* kHz that a core is allowed; thermal control lowers it */
    VP_TRACK_CALIBRATION = 7,     /* ns that the recorder took for a fixed piece of work */
    VP_TRACK_KIND_COUNT
};

enum vp_zone_flag {
    VP_ZONE_IS_TICK = 1 << 0,
    VP_ZONE_IS_CPU_TIMED = 1 << 1,
};

/* Of a run that was longer than the recording shows. */
enum vp_run_flag {
    VP_RUN_OPEN = 1 << 0,          /* the recording, its thread or its process ended first */
    VP_RUN_BEGAN_EARLIER = 1 << 1, /* its start is the recording's */
};

enum vp_watch_flag {
    VP_WATCH_HIDES_OPEN_RUNS = 1 << 0, /* the thread's zones library does not tell of them */
};
