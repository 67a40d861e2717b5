/* What both ends call things, and the entries of chunks that a profile keeps as they are. The
 * numbers are stored in .vprof files: append only. */
#pragma once

#include <stdint.h>

enum {
    VP_MAX_ACCOUNTED_EVENTS = 16,
    VP_MAX_PLACE_FRAMES = 1024, /* at one address */
    VP_MAX_ZONE_DEPTH = 16 * 1024,
    /* A variant is one of the functions that an address can mean, numbered from 1; 0 is none. */
    VP_MAX_VARIANT = (1 << 24) - 1,
};

enum vp_event_flag {
    VP_EVENT_USER = 1 << 0,   /* counts in user code */
    VP_EVENT_KERNEL = 1 << 1, /* counts in the kernel */
    /* A sample is a wait: it starts at the sample's time and lasts its period, in nanoseconds. */
    VP_EVENT_OFF_CPU = 1 << 2,
    VP_EVENT_NANOSECONDS = 1 << 3, /* periods are times */
    VP_EVENT_ESTIMATED = 1 << 4,   /* periods are inferred, not measured */
    VP_EVENT_HEAP = 1 << 5,        /* a sample is a block of memory, and periods are bytes */
};

enum vp_binary_kind {
    VP_BINARY_FILE = 0,
    VP_BINARY_KERNEL = 1,    /* the kernel or a module; offsets are runtime addresses */
    VP_BINARY_PROVIDED = 2,  /* [vdso], [vectors], [sigpage] */
    VP_BINARY_ANONYMOUS = 3, /* generated or unpacked code; offsets are runtime addresses */
    VP_BINARY_UNKNOWN = 4,   /* no mapping; offsets are runtime addresses */
};

enum vp_space_change {
    VP_SPACE_MAP = 0,
    VP_SPACE_FORK = 1,
    VP_SPACE_EXEC = 2,
};

enum vp_skeleton_part {
    VP_SKELETON_BONE = 0,
    VP_SKELETON_TOP = 1,
    VP_SKELETON_USE = 2,
    VP_SKELETON_RESET = 3,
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
    VP_LOSS_STATES = 7,      /* stretches in which not every switch was followed */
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
    VP_TRACK_RESIDENT_HEAP = 8,   /* KiB; this and the next three add up to a process's memory */
    VP_TRACK_RESIDENT_STACKS = 9,
    VP_TRACK_RESIDENT_FILES = 10,
    VP_TRACK_RESIDENT_REST = 11,
    VP_TRACK_AVAILABLE = 12, /* KiB that the machine has left for programs */
    VP_TRACK_KIND_COUNT
};

enum vp_zone_flag {
    VP_ZONE_IS_TICK = 1 << 0,
    VP_ZONE_IS_CPU_TIMED = 1 << 1,
    VP_ZONE_IS_FOUND = 1 << 2, /* from its thread's waits, by the host; never stored */
};

/* Of a run that was longer than the recording shows. */
enum vp_run_flag {
    VP_RUN_OPEN = 1 << 0,          /* the recording, its thread or its process ended first */
    VP_RUN_BEGAN_EARLIER = 1 << 1, /* its start is the recording's */
};

enum vp_watch_flag {
    VP_WATCH_HIDES_OPEN_RUNS = 1 << 0, /* the thread's zones library does not tell of them */
};

/* Why a thread left its core. */
enum vp_reason_kind {
    VP_REASON_UNKNOWN = 0,
    VP_REASON_PREEMPTED = 1, /* or it yielded: it is ready all the while */
    VP_REASON_SLEEP = 2,     /* for a length of time; also a select or poll on nothing */
    VP_REASON_SLEEP_UNTIL = 3,
    VP_REASON_TIMER = 4,     /* a timerfd */
    VP_REASON_MUTEX = 5,     /* or another lock */
    VP_REASON_CONDITION = 6, /* or a semaphore, or another futex */
    VP_REASON_JOIN = 7,      /* the thread that is to end counts as the holder */
    VP_REASON_FILE = 8,
    VP_REASON_DEVICE = 9,
    VP_REASON_PIPE = 10, /* or an eventfd */
    VP_REASON_SOCKET = 11,
    VP_REASON_POLL = 12, /* on several descriptors, or on ones that are not known */
    VP_REASON_PAGE_FAULT = 13,
    VP_REASON_CALL = 14, /* any other system call */
    VP_REASON_KIND_COUNT
};

enum vp_pause_flag {
    VP_PAUSE_TIMED_OUT = 1 << 0,     /* it lasted until its deadline, which is `woken_by_ns` */
    VP_PAUSE_BEGAN_EARLIER = 1 << 1, /* it was cut at its start, as by the recording's */
    VP_PAUSE_OPEN = 1 << 2,          /* and at its end */
};

/* What made a watch save its ring, the gravest first. Beside each is what its value means. */
enum vp_trigger_kind {
    VP_TRIGGER_OUT_OF_MEMORY = 0, /* the signal */
    VP_TRIGGER_CRASH = 1,         /* likewise */
    VP_TRIGGER_KILLED = 2,        /* likewise */
    VP_TRIGGER_EXIT = 3,          /* the status, or -1 if it is not known how it ended */
    VP_TRIGGER_CODE = 4,
    VP_TRIGGER_SNAPSHOT = 5,
    VP_TRIGGER_SIGNAL = 6,
    VP_TRIGGER_STALL = 7,       /* ns since the last tick began */
    VP_TRIGGER_TEMPERATURE = 8, /* thousandths of a degree Celsius */
    VP_TRIGGER_MEMORY = 9,      /* resident KiB */
    VP_TRIGGER_CPU = 10,        /* percent of one core */
    VP_TRIGGER_LATE = 11,       /* ns */
    VP_TRIGGER_OTHER = 12,      /* of a later release */
    VP_TRIGGER_KIND_COUNT
};

enum vp_block_flag {
    VP_BLOCK_MAPPED = 1 << 0, /* by mmap or mremap */
    /* Older than the time range that was exported: held in it, but no part of its `heap-live`. */
    VP_BLOCK_BEFORE_RANGE = 1 << 1,
    /* Of a mapping, and unmapped before the rest, which is a block too and counts for both. */
    VP_BLOCK_PART = 1 << 2,
};

/* How a block of memory came to an end. */
enum vp_free_kind {
    VP_FREE_WHOLE = 0,
    VP_FREE_PART = 1,   /* some of a mapping; the rest lives on */
    VP_FREE_UNSEEN = 2, /* past the hooks, at some time before this one */
    VP_FREE_EXEC = 3,   /* its process began another program */
    VP_FREE_EXIT = 4,   /* its process ended, and had never freed it */
    VP_FREE_KIND_COUNT
};

/* Something that the recorder or the importer has to tell the user. */
struct vp_notice_entry {
    enum vp_notice_level level;
    const char *code;
    const char *message;
};

/* A thread under one name: one that is renamed has several entries. */
struct vp_thread_entry {
    int32_t pid; /* -1 if unknown */
    int32_t tid; /* -1 if unknown */
    const char *name;
    const char *process_name;
};

struct vp_sample_entry {
    uint64_t time_ns; /* 0 where the file has no times */
    uint64_t period;  /* the weight */
    uint64_t count;   /* of samples that it stands for: 1, more if aggregated, 0 if unsampled */
    uint32_t thread;
    uint32_t stack; /* in a stream its node; in a profile the innermost frame's, never VP_NONE */
    uint16_t event;
    uint16_t cpu; /* UINT16_MAX if unknown */
    uint8_t end;  /* enum vp_walk_end */
};

struct vp_loss_entry {
    enum vp_loss_kind kind;
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t count;
};

struct vp_track_entry {
    enum vp_track_kind kind;
    uint32_t index; /* the core, the sensor or the pid */
    const char *name;
};

struct vp_reading_entry {
    uint64_t time_ns;
    int64_t value;
    uint32_t track;
};

struct vp_zone_kind_entry {
    const char *name;
    uint32_t flags;     /* enum vp_zone_flag */
    uint64_t budget_ns; /* of a tick */
};

/* What was known of a source file of a binary when the recording was named. */
struct vp_source_entry {
    uint32_t binary;
    const char *path;       /* as the compiler named it */
    const char *md5;        /* in hex, of the text that was compiled; empty if unknown */
    uint64_t built_unix_ns; /* as the binary's was then */
};

/* A thread with ticks was alive until then, and had not chosen to end. */
struct vp_zone_watch_entry {
    uint64_t until_ns;
    uint32_t thread;
    uint32_t flags; /* enum vp_watch_flag */
};

/* What waits were for. */
struct vp_reason_entry {
    enum vp_reason_kind kind;
    int32_t pid;           /* with `runtime_addr`, what tells one lock from another */
    uint64_t runtime_addr; /* of a futex, or 0 */
    const char *call;      /* the system call, such as "read"; may be empty */
    const char *object;    /* a path, or "pipe:[4242]"; may be empty */
};

/* What is known of one wait beside its sample, which has the same thread and starts with it. The
 * thread was woken between the two times, which lie within the wait. */
struct vp_pause_entry {
    uint64_t from_ns, to_ns;
    uint64_t asleep_until_ns, woken_by_ns;
    uint32_t thread;
    uint32_t reason;
    uint32_t flags; /* enum vp_pause_flag */
};

/* A thread of any process had a core. The time between two turns was idle. */
struct vp_turn_entry {
    uint64_t from_ns, to_ns;
    uint32_t thread;
    uint32_t cpu;
};

/* At that time the lock that `waiter` waited for was seen in the hands of `holder`. */
struct vp_hold_entry {
    uint64_t time_ns;
    uint32_t waiter, holder;
};

/* Seen at that time. */
struct vp_priority_entry {
    uint64_t time_ns;
    uint32_t thread;
    uint32_t policy; /* Linux's SCHED_OTHER, SCHED_FIFO and so on */
    int32_t level;   /* the real-time priority under such a policy, else the nice value */
};

struct vp_trigger_entry {
    enum vp_trigger_kind kind;
    uint64_t from_ns, to_ns; /* what it is about, such as the late tick; equal for a moment */
    int32_t pid, tid;        /* 0 for none */
    int64_t value;
    const char *subject; /* the process, the loop or the sensor; or the program's own words */
    uint64_t repeats;    /* more like it that were merged into it */
};

/* Of an event, over one stretch. */
struct vp_event_count {
    uint64_t counted;
    uint64_t passed_over; /* periods of samples that were other processes' */
    uint64_t enabled_ns, running_ns;
};

/* Samples and periods are of the first event. */
struct vp_core_account {
    uint64_t busy_ns;
    uint64_t samples, periods; /* in the targets, whether kept or left out */
    uint64_t strangers;        /* periods in other processes */
};

/* CPU time over one stretch. That of a rest may be negative, as its threads' is rounded. */
struct vp_account {
    enum vp_account_kind kind;
    uint32_t thread; /* for a rest, any of its process; UINT32_MAX for ended processes */
    int64_t cpu_ns;
    int64_t user_ns, system_ns; /* as the kernel's ticks have split it */
    uint64_t switches;
    uint64_t life_ns; /* the time that it lived, if its waits are recorded */
};

enum vp_balance_scope {
    VP_BALANCE_EVENT = 0,  /* all that was recorded */
    VP_BALANCE_THREAD = 1, /* one thread; or those of a process that ended between two readings */
    VP_BALANCE_CORE = 2,   /* one core, with the processes that were not recorded */
    VP_BALANCE_SCOPE_COUNT
};

/* One line of the books, over the whole recording. Costs are in the event's unit. */
struct vp_balance_entry {
    enum vp_balance_scope scope;
    uint32_t subject; /* the thread or the core */
    uint32_t event;
    uint64_t cpu_ns;    /* by the kernel's accounts, where the event looks */
    uint64_t samples;   /* that were taken in that time */
    uint64_t counted;   /* what the kernel says there was; of a core, while it was sampled */
    uint64_t sampled;   /* the samples' own periods */
    uint64_t left_out;  /* where the event does not look; for a core, in other processes */
    uint64_t weighted;  /* added to the samples, for a gap that is spread evenly */
    uint64_t unsampled; /* shown as [unsampled] */
};

struct vp_call_site {
    uint32_t binary;
    uint64_t file_offset; /* of the byte that names it: for a caller, before the return address */
    uint32_t variant;
};
