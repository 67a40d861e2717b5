/* Linux 3.18 tells a thread's CPU time only in steps of 10 ms, and only while it lives; but a
 * process's to the nanosecond, with its ended threads. So each process gets an account for its
 * rest, which makes the sum exact. A process that has ended is found in its parent's time for
 * children. No error adds up, as every figure is the growth of one of the kernel's totals. */
#include "vp-ledger.h"

enum {
    /* Reading a thread's account takes about as long as a sample's walk. */
    THREADS_A_DRAIN = 32,
    /* Ids that are used again could make a ring of them. */
    MOST_ANCESTORS = 64,
};

struct vp_ledger {
    struct vp_ring_reader *ring_reader;
    struct vp_ring_reader_parts parts;
    const struct vp_event_choice *choice;
    unsigned cpu_count;
    vp_outsiders *outsiders;
    bool is_open;
    struct vp_cpu_time total;

    /* The stretch at hand. */
    uint64_t from, to;
    struct vp_cpu_time ended; /* of processes */
    uint64_t ended_left_out[VP_MAX_EVENTS];
    int64_t accounted_ns;
    bool any_gone;

    struct vp_core_times cores[]; /* at the last reading */
};

struct vp_ledger *vp_ledger_new(struct vp_ring_reader *ring_reader,
                                struct vp_ring_reader_parts parts)
{
    unsigned cpu_count = vp_rings_count(parts.rings);
    struct vp_ledger *ledger = vp_alloc(1, sizeof *ledger + cpu_count * sizeof *ledger->cores);
    *ledger = (struct vp_ledger){ring_reader, parts, parts.choice, cpu_count};
    return ledger;
}

static void add_time(struct vp_cpu_time *sum, struct vp_cpu_time time, int sign)
{
    sum->all_ns += sign * time.all_ns;
    sum->user_ns += sign * time.user_ns;
    sum->system_ns += sign * time.system_ns;
}

static struct vp_cpu_time time_by_ticks(uint64_t user_ns, uint64_t system_ns)
{
    return (struct vp_cpu_time){(int64_t)(user_ns + system_ns), (int64_t)user_ns,
                                (int64_t)system_ns};
}

/* Returns by how much `last` has grown to `now`, and takes that for it. */
static struct vp_cpu_time advance(struct vp_cpu_time *last, struct vp_cpu_time now)
{
    struct vp_cpu_time growth = now;
    add_time(&growth, *last, -1);
    *last = now;
    return growth.all_ns < 0 ? (struct vp_cpu_time){0} : growth;
}

static void move_left_out(uint64_t *to, uint64_t *from)
{
    for (size_t event = 0; event < VP_MAX_EVENTS; event++) {
        to[event] += from[event];
        from[event] = 0;
    }
}

struct account {
    enum vp_account_kind kind;
    struct vp_thread *thread;
    struct vp_cpu_time time;
    uint64_t switches, life_ns;
};

/* Empties `left_out`. */
static void put_account(struct vp_ledger *ledger, struct account account, uint64_t *left_out)
{
    ledger->accounted_ns += account.time.all_ns;
    if (ledger->is_open) {
        add_time(&ledger->total, account.time, 1);
        struct vp_tasks *tasks = ledger->parts.tasks;
        struct vp_account of = {account.kind,
                                account.thread ? vp_tasks_thread_number(tasks, account.thread) : 0,
                                account.time.all_ns,
                                account.time.user_ns,
                                account.time.system_ns,
                                account.switches,
                                account.life_ns};
        VP_STREAM_PUT(tasks->stream, VP_CHUNK_ACCOUNTS,
                      .account = {of, ledger->choice->count, left_out});
    }
    memset(left_out, 0, VP_MAX_EVENTS * sizeof *left_out);
}

static void read_process(struct vp_process *process)
{
    struct vp_process_books *books = &process->books;
    uint64_t cpu_ns;
    struct vp_proc_stat stat;
    books->ran = !books->gone && !process->is_stranger &&
                 vp_proc_read_cpu_time(process->entry.id, &cpu_ns) &&
                 (int64_t)cpu_ns != books->own.all_ns &&
                 vp_proc_read_stat(process->entry.id, &stat);
    if (!books->ran)
        return;
    books->parent = stat.parent;
    struct vp_cpu_time now = time_by_ticks(stat.user_ns, stat.system_ns);
    now.all_ns = (int64_t)cpu_ns;
    books->rest = advance(&books->own, now);
    process->levels.resident_kb = vp_growth(process->hooking.own_kb, stat.resident_kb);
    books->reaped =
        advance(&books->children, time_by_ticks(stat.children_user_ns, stat.children_system_ns));
}

/* After all parents have been read, so that none has waited for a child that seems to live. */
static void notice_end(struct vp_ledger *ledger, struct vp_process *process)
{
    struct vp_process_books *books = &process->books;
    uint64_t cpu_ns;
    books->has_just_gone =
        !books->gone && process->entry.id > 0 &&
        (process->is_stranger || !vp_proc_read_cpu_time(process->entry.id, &cpu_ns));
    books->gone |= books->has_just_gone;
    ledger->any_gone |= books->has_just_gone;
}

/* Its time is now among the children's of the nearest ancestor that is left. */
static void credit_ancestor(struct vp_ledger *ledger, const struct vp_process *process)
{
    struct vp_process *ancestor = vp_tasks_find_process(ledger->parts.tasks, process->books.parent);
    for (int depth = 0; ancestor && ancestor->books.gone && depth < MOST_ANCESTORS; depth++)
        ancestor = vp_tasks_find_process(ledger->parts.tasks, ancestor->books.parent);
    if (ancestor) {
        add_time(&ancestor->books.credit, process->books.own, 1);
        add_time(&ancestor->books.credit, process->books.children, 1);
    }
}

static void notice_outsiders_ends(struct vp_ledger *ledger)
{
    for (size_t i = ledger->outsiders->count; i--;) {
        uint64_t cpu_ns;
        if (vp_proc_read_cpu_time(ledger->outsiders->items[i].pid, &cpu_ns))
            continue;
        struct vp_process *parent =
            vp_tasks_find_process(ledger->parts.tasks, ledger->outsiders->items[i].parent);
        if (parent)
            parent->books.has_reaped_outsider = true;
        VP_ARRAY_REMOVE(*ledger->outsiders, i);
    }
}

/* Returns whether the thread still has an account. A main thread keeps it until it is waited for.
 */
static bool read_thread(struct vp_ledger *ledger, struct vp_thread *thread, struct account *account)
{
    struct vp_thread_books *books = &thread->books;
    int pid = thread->process->entry.id, tid = thread->entry.id;
    if (thread->process->books.gone)
        vp_tasks_exit(thread);
    if (!thread->process->books.ran || books->closed || (thread->sweeps_since_end && tid != pid))
        return !thread->sweeps_since_end;

    struct vp_proc_stat stat;
    bool exists = vp_proc_read_thread_stat(pid, tid, &stat);
    if (!exists || stat.main_thread_ended)
        vp_tasks_exit(thread);
    if (exists)
        account->time = advance(&books->time, time_by_ticks(stat.user_ns, stat.system_ns));
    if (exists && (account->time.all_ns || !ledger->is_open)) {
        uint64_t switches = vp_proc_read_switches(pid, tid);
        account->switches = vp_growth(books->switches, switches);
        books->switches = switches;
    }
    return exists;
}

static void account_for_thread(struct vp_ledger *ledger, struct vp_thread *thread)
{
    struct vp_thread_books *books = &thread->books;
    struct vp_process_books *process = &thread->process->books;
    struct account account = {VP_ACCOUNT_THREAD, thread};
    bool has_account = thread->entry.id > 0 && read_thread(ledger, thread, &account);
    if (ledger->choice->wait_event >= 0 && vp_ring_reader_can_wait(ledger->ring_reader, thread))
        account.life_ns = vp_growth(VP_MAX(ledger->from, books->born_at), ledger->to);

    if (process->has_past || books->has_past)
        account.time = (struct vp_cpu_time){0};
    if (!has_account) {
        process->lost_threads |= !books->closed;
        move_left_out(process->left_out, books->left_out);
    } else if (account.time.all_ns || books->sampled || account.life_ns) {
        put_account(ledger, account, books->left_out);
        add_time(&process->rest, account.time, -1);
    }
    process->any_thread = thread;
    books->closed = thread->sweeps_since_end;
    books->sampled = books->has_past = false;
}

static void account_for_rest(struct vp_ledger *ledger, struct vp_process *process)
{
    struct vp_process_books *books = &process->books;
    if (books->has_past)
        books->rest = books->reaped = (struct vp_cpu_time){0};
    enum vp_account_kind kind = books->lost_threads ? VP_ACCOUNT_ENDED_THREADS : VP_ACCOUNT_REST;
    if (books->ran && books->any_thread)
        put_account(ledger, (struct account){kind, books->any_thread, books->rest},
                    books->left_out);
    else if (process->entry.id > 0)
        move_left_out(ledger->ended_left_out, books->left_out);

    add_time(&books->reaped, books->credit, -1);
    if (!books->has_reaped_outsider && books->reaped.all_ns > 0)
        add_time(&ledger->ended, books->reaped, 1);
    books->credit = books->reaped = books->rest = (struct vp_cpu_time){0};
    books->ran = books->lost_threads = books->has_past = books->has_reaped_outsider = false;
    books->any_thread = NULL;
}

/* An inherited clock has counted even a process that no parent of ours has waited for. */
static void account_for_ended(struct vp_ledger *ledger, const struct vp_perf_reading *counts)
{
    for (size_t event = 0; event < ledger->choice->count && ledger->any_gone; event++)
        if (vp_event_is_clock(&ledger->choice->events[event]))
            ledger->ended.all_ns =
                VP_MAX(ledger->ended.all_ns, (int64_t)counts[event].count - ledger->accounted_ns);
    put_account(ledger, (struct account){VP_ACCOUNT_ENDED_PROCESSES, NULL, ledger->ended},
                ledger->ended_left_out);
    ledger->ended = (struct vp_cpu_time){0};
    ledger->accounted_ns = 0;
    ledger->any_gone = false;
}

static void account_for_tasks(struct vp_ledger *ledger, const struct vp_perf_reading *counts)
{
    VP_EACH_PROCESS (process, ledger->parts.tasks) {
        read_process(process);
        if (ledger->is_open && !process->books.has_past)
            process->levels.unseen_cpu_ns += process->books.rest.all_ns;
    }
    VP_EACH_PROCESS (process, ledger->parts.tasks)
        notice_end(ledger, process);
    VP_EACH_PROCESS (process, ledger->parts.tasks)
        if (process->books.has_just_gone)
            credit_ancestor(ledger, process);
    notice_outsiders_ends(ledger);
    unsigned count = 0;
    VP_EACH_THREAD (thread, ledger->parts.tasks) {
        account_for_thread(ledger, thread);
        if (thread->process->books.ran && !thread->sweeps_since_end &&
            ++count % THREADS_A_DRAIN == 0)
            vp_ring_reader_drain(ledger->ring_reader);
    }
    VP_EACH_PROCESS (process, ledger->parts.tasks)
        account_for_rest(ledger, process);
    account_for_ended(ledger, counts);
}

static void read_events(struct vp_ledger *ledger, const struct vp_perf_reading *counts,
                        struct vp_event_count *events)
{
    struct vp_tally *tally = ledger->parts.tally;
    for (size_t event = 0; event < ledger->choice->count; event++) {
        /* A counter stands still while it is throttled. */
        bool stops = vp_event_needs_pmu(&ledger->choice->events[event]);
        events[event] = (struct vp_event_count){
            counts[event].count, tally->passed_over[event], counts[event].enabled_ns,
            vp_growth(stops ? tally->throttled_ns[event] : 0, counts[event].running_ns)};
        tally->passed_over[event] = tally->throttled_ns[event] = 0;
    }
}

static void read_cores(struct vp_ledger *ledger, struct vp_core_account *cores)
{
    VP_AUTO_FREE struct vp_core_times *now = vp_alloc(ledger->cpu_count, sizeof *now);
    vp_proc_read_core_times(now, ledger->cpu_count);
    for (unsigned cpu = 0; cpu < ledger->cpu_count; cpu++) {
        struct vp_core_tally *tally = &ledger->parts.tally->cores[cpu];
        const struct vp_core_times *was = &ledger->cores[cpu];
        uint64_t away_ns =
            vp_growth(was->idle_ns + was->stolen_ns, now[cpu].idle_ns + now[cpu].stolen_ns);
        /* An offline core is neither idle nor busy, so only the ticks that found it busy tell. */
        uint64_t ticked_ns = was->idle_ns ? vp_growth(was->user_ns + was->system_ns,
                                                      now[cpu].user_ns + now[cpu].system_ns)
                                          : 0;
        bool stayed = !tally->was_offline && was->idle_ns && now[cpu].idle_ns;
        uint64_t busy_ns = stayed ? vp_growth(away_ns, ledger->to - ledger->from) : ticked_ns;
        cores[cpu] =
            (struct vp_core_account){busy_ns, tally->samples, tally->periods, tally->strangers};
        *tally = (struct vp_core_tally){0};
        if (now[cpu].idle_ns)
            ledger->cores[cpu] = now[cpu];
    }
}

uint64_t vp_ledger_write(struct vp_ledger *ledger)
{
    struct vp_event_set *event_set = ledger->parts.event_set;
    struct vp_perf_reading counts[VP_MAX_EVENTS];
    /* The first samples take long, and what is lost meanwhile must be in the books. */
    if (ledger->is_open)
        vp_ring_reader_drain(ledger->ring_reader);
    ledger->to = VP_MAX(ledger->from, vp_clock_now(ledger->parts.clock));
    vp_event_set_take_counts(event_set, counts);

    struct vp_event_count events[VP_MAX_EVENTS];
    VP_AUTO_FREE struct vp_core_account *cores = vp_alloc(ledger->cpu_count, sizeof *cores);
    uint32_t flags = (vp_event_set_uses_cores(event_set) ? VP_ACCOUNTS_BY_CORES : 0) |
                     (ledger->choice->sees_kernel ? VP_ACCOUNTS_SEES_KERNEL : 0);
    read_events(ledger, counts, events);
    read_cores(ledger, cores);
    account_for_tasks(ledger, counts);
    if (ledger->is_open)
        VP_STREAM_PUT(ledger->parts.tasks->stream, VP_CHUNK_ACCOUNTS, .is_heading = true,
                      .stretch = {ledger->from, ledger->to - ledger->from, flags,
                                  ledger->choice->count, ledger->cpu_count, events, cores});
    return ledger->from = ledger->to;
}

void vp_ledger_open(struct vp_ledger *ledger, vp_outsiders *outsiders)
{
    ledger->outsiders = outsiders;
    vp_ledger_write(ledger);
    ledger->is_open = true;
}

struct vp_cpu_time vp_ledger_total(const struct vp_ledger *ledger)
{
    return ledger->total;
}
