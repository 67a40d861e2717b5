#include "vp-tasks.h"

#include "vp-perf.h"
#include "vp-time.h"

struct vp_tasks *vp_tasks_new(struct vp_stream_writer *stream, struct vp_binaries *binaries)
{
    struct vp_tasks *tasks = VP_NEW(struct vp_tasks);
    tasks->stream = stream;
    tasks->binaries = binaries;
    return tasks;
}

static void clear_thread(struct vp_thread *thread)
{
    thread->process->thread_count--;
    vp_wait_clear(&thread->wait);
    free(thread->pulse);
    if (thread->kept_apart)
        vp_fd_close(&thread->apart_fd);
    if (thread->pause.has_look_fd)
        vp_fd_close(&thread->pause.look_fd);
}

static void remove_thread(struct vp_tasks *tasks, struct vp_thread *thread)
{
    clear_thread(thread);
    tasks->thread_count--;
    vp_id_table_remove(&tasks->threads, &thread->entry);
    free(thread);
}

static void remove_empty_processes(struct vp_tasks *tasks)
{
    struct vp_process *next = vp_id_table_next(&tasks->processes, NULL);
    for (struct vp_process *process; (process = next);) {
        next = vp_id_table_next(&tasks->processes, process);
        if (process->thread_count == 0) {
            vp_id_table_remove(&tasks->processes, &process->entry);
            vp_space_clear(&process->space);
            free(process->areas.items);
            free(process);
        }
    }
}

void vp_tasks_free(struct vp_tasks *tasks)
{
    for (struct vp_thread *thread; (thread = vp_id_table_next(&tasks->threads, NULL));)
        remove_thread(tasks, thread);
    remove_empty_processes(tasks);
    free(tasks);
}

/* A thread still runs in the kernel for a moment after its exit record. */
void vp_tasks_sweep(struct vp_tasks *tasks)
{
    struct vp_thread *next = vp_id_table_next(&tasks->threads, NULL);
    for (struct vp_thread *thread; (thread = next);) {
        next = vp_id_table_next(&tasks->threads, thread);
        const struct vp_process *process = thread->process;
        bool stays =
            thread->entry.id > 0 && thread->entry.id == process->entry.id && !process->books.gone;
        if (thread->sweeps_since_end && !stays && thread->sweeps_since_end++ > 1)
            remove_thread(tasks, thread);
    }
    remove_empty_processes(tasks);
}

static void set_name(char name[VP_COMM_SIZE], const char *text)
{
    size_t length = strnlen(text, VP_COMM_SIZE - 1);
    memmove(name, text, length);
    name[length] = '\0';
}

static struct vp_process *add_process(struct vp_tasks *tasks, int pid)
{
    struct vp_process *process = VP_NEW(struct vp_process);
    vp_id_table_add(&tasks->processes, &process->entry, pid);
    return process;
}

static struct vp_process *discover_process(struct vp_tasks *tasks, int pid)
{
    struct vp_process *process = add_process(tasks, pid);
    struct vp_proc_stat stat = {.name = "swapper", .is_kernel_thread = true};
    if (pid != 0 && !vp_proc_read_stat(pid, &stat))
        stat = (struct vp_proc_stat){.name = "[unknown]"};
    set_name(process->name, stat.name);
    process->is_kernel_thread = stat.is_kernel_thread;
    process->maps_in_doubt = true;
    return process;
}

/* Ids are used again, so this may take over the entry of an earlier thread. */
static struct vp_thread *start_thread(struct vp_tasks *tasks, struct vp_process *process, int tid)
{
    struct vp_thread *thread = vp_tasks_find_thread(tasks, tid);
    if (thread) {
        clear_thread(thread);
        *thread = (struct vp_thread){.entry = thread->entry};
    } else {
        thread = VP_NEW(struct vp_thread);
        vp_id_table_add(&tasks->threads, &thread->entry, tid);
        tasks->thread_count++;
    }
    thread->process = process;
    process->thread_count++;
    return thread;
}

struct vp_thread *vp_tasks_find_thread(struct vp_tasks *tasks, int tid)
{
    return vp_id_table_find(&tasks->threads, tid);
}

struct vp_process *vp_tasks_find_process(struct vp_tasks *tasks, int pid)
{
    struct vp_process *process = vp_id_table_find(&tasks->processes, pid);
    return process && !process->is_stranger ? process : NULL;
}

struct vp_thread *vp_tasks_thread(struct vp_tasks *tasks, int pid, int tid)
{
    struct vp_thread *thread = vp_tasks_find_thread(tasks, tid);
    if (thread && thread->process->entry.id == pid)
        return thread;

    struct vp_process *process = vp_id_table_find(&tasks->processes, pid);
    thread = start_thread(tasks, process ? process : discover_process(tasks, pid), tid);
    if (!vp_file_read(thread->name, sizeof thread->name, "/proc/%d/task/%d/comm", pid, tid)) {
        set_name(thread->name, thread->process->name);
        thread->sweeps_since_end = tid != 0;
    }
    return thread;
}

static void check_name(struct vp_thread *thread)
{
    char name[sizeof thread->name];
    if (!thread->process->before_exec && !thread->sweeps_since_end &&
        vp_file_read(name, sizeof name, "/proc/%d/comm", thread->entry.id) &&
        strcmp(name, thread->name) != 0)
        vp_tasks_rename(thread, name);
}

void vp_tasks_list_threads(struct vp_tasks *tasks, int pid)
{
    vp_id_array tids = vp_proc_list_threads(pid);
    VP_ARRAY_EACH (tid, tids) {
        struct vp_thread *known = vp_tasks_find_thread(tasks, *tid);
        if (vp_tasks_thread(tasks, pid, *tid) == known)
            check_name(known);
    }
    free(tids.items);
}

uint32_t vp_tasks_thread_number(struct vp_tasks *tasks, struct vp_thread *thread)
{
    const struct vp_process *process = thread->process;
    if (thread->defined && thread->defined_version == process->name_version)
        return thread->number;

    thread->defined = true;
    thread->defined_version = process->name_version;
    struct vp_thread_entry entry = {process->entry.id, thread->entry.id, thread->name,
                                    process->name};
    return thread->number = VP_STREAM_PUT(tasks->stream, VP_CHUNK_THREADS, .thread = entry);
}

static void write_change(struct vp_tasks *tasks, struct vp_process *process, uint64_t time,
                         struct vp_space_entry change)
{
    change.pid = process->entry.id;
    change.time_ns = process->changed_at = VP_MAX(process->changed_at, time);
    process->space_id = ++tasks->space_changes;
    VP_STREAM_PUT(tasks->stream, VP_CHUNK_SPACES, .space = change);
}

void vp_tasks_inherit_maps(struct vp_tasks *tasks, uint64_t time, struct vp_process *process,
                           const struct vp_process *parent)
{
    vp_space_copy(&process->space, &parent->space);
    write_change(tasks, process, time,
                 (struct vp_space_entry){VP_SPACE_FORK, .parent_pid = parent->entry.id});
}

static struct vp_process *fork_process(struct vp_tasks *tasks, uint64_t time, int pid,
                                       const struct vp_process *parent)
{
    if (parent->hooking.wanted_since)
        vp_tasks_await_straggler(tasks, time);
    struct vp_process *process = vp_id_table_find(&tasks->processes, pid);
    if (!process)
        process = add_process(tasks, pid);
    vp_tasks_inherit_maps(tasks, time, process, parent);
    vp_perf_maps_fork(vp_binaries_perf_maps(tasks->binaries), pid, parent->entry.id);
    process->is_kernel_thread = parent->is_kernel_thread;
    process->maps_in_doubt = parent->maps_in_doubt;
    process->generation = time > parent->attached_at ? parent->generation : 0;
    process->attached_at = 0;
    process->books = (struct vp_process_books){.parent = parent->entry.id};
    process->is_stranger = false;
    process->is_target &= !process->ending.is_noticed;
    process->ending = (struct vp_ending){0};
    process->levels = (struct vp_levels){0};
    process->hooking = (struct vp_hooking){
        parent->hooking.is_known, .channel = parent->hooking.channel,
        parent->hooking.wanted_since ? time : 0, .door_distance = parent->hooking.door_distance};
    return process;
}

void vp_tasks_await_straggler(struct vp_tasks *tasks, uint64_t time)
{
    if (tasks->straggler.data)
        tasks->straggler.catch_up(tasks->straggler.data, time);
}

void vp_tasks_fork(struct vp_tasks *tasks, uint64_t time, int pid, int tid,
                   const struct vp_thread *creator)
{
    struct vp_process *process = creator->process;
    if (pid != process->entry.id)
        process = fork_process(tasks, time, pid, process);
    struct vp_thread *thread = start_thread(tasks, process, tid);
    thread->creator = creator->entry.id;
    thread->books.born_at = time;
    vp_tasks_rename(thread, creator->name);
}

void vp_tasks_exec(struct vp_tasks *tasks, uint64_t time, struct vp_thread *thread)
{
    if (tasks->straggler.data)
        tasks->straggler.at_exec(tasks->straggler.data, thread->process, time);
    /* Whichever thread executes takes over the id of the main one. */
    thread->sweeps_since_end = 0;
    thread->attachment = thread->wait_attachment = 0;
    thread->books.closed = false;
    thread->books.has_past = thread->process->thread_count > 1;
    thread->stack = (struct vp_area){0};
    free(thread->pulse);
    thread->pulse = NULL;
    thread->process->ending = (struct vp_ending){0};
    thread->stack_sought_at = thread->process->areas_good_until = 0;

    struct vp_process *process = thread->process;
    vp_space_clear(&process->space);
    process->is_kernel_thread = process->before_exec = false;
    process->maps_in_doubt = false;
    write_change(tasks, process, time, (struct vp_space_entry){VP_SPACE_EXEC});
    const struct vp_proc_map *vectors = vp_binaries_vectors(tasks->binaries);
    if (vectors)
        vp_tasks_map(tasks, time, process, vectors);
}

void vp_tasks_rename(struct vp_thread *thread, const char *name)
{
    set_name(thread->name, name);
    thread->defined = false;
    if (thread->entry.id == thread->process->entry.id) {
        set_name(thread->process->name, name);
        thread->process->name_version++;
    }
}

void vp_tasks_exit(struct vp_thread *thread)
{
    thread->sweeps_since_end = VP_MAX(thread->sweeps_since_end, 1);
}

void vp_tasks_keep_apart(struct vp_thread *thread)
{
    if (!thread->kept_apart)
        thread->apart_fd = vp_perf_open_idle(thread->entry.id, -1, false);
    thread->kept_apart = true;
}

static bool covers(const struct vp_walk_mapping *old, const struct vp_walk_mapping *mapping)
{
    return old && old->binary == mapping->binary && old->runtime_end >= mapping->runtime_end &&
           old->runtime_start - old->file_offset == mapping->runtime_start - mapping->file_offset;
}

static struct vp_space_entry entry_of(const struct vp_process *process,
                                      const struct vp_walk_mapping *mapping)
{
    return (struct vp_space_entry){VP_SPACE_MAP,
                                   process->entry.id,
                                   .binary = mapping->binary,
                                   .runtime_start = mapping->runtime_start,
                                   .length = mapping->runtime_end - mapping->runtime_start,
                                   .file_offset = mapping->file_offset};
}

void vp_tasks_map(struct vp_tasks *tasks, uint64_t time, struct vp_process *process,
                  const struct vp_proc_map *map)
{
    struct vp_walk_mapping mapping = {map->runtime_start, map->runtime_end};
    mapping.binary =
        vp_binaries_for_map(tasks->binaries, process->entry.id, map, &mapping.file_offset);
    if (covers(vp_space_find(&process->space, map->runtime_start), &mapping))
        return;
    vp_space_map(&process->space, &mapping);
    write_change(tasks, process, time, entry_of(process, &mapping));
}

void vp_tasks_restate(struct vp_tasks *tasks, uint64_t time, uint64_t catch_ns)
{
    struct vp_history *history = tasks->stream->history;
    VP_EACH_THREAD (thread, tasks)
        if (thread->defined)
            vp_history_keep(history, VP_CHUNK_THREADS, thread->number);
    VP_EACH_PROCESS (process, tasks) {
        vp_history_keep(history, VP_CHUNK_PERF_MAP, (uint32_t)process->entry.id);
        VP_ARRAY_EACH (mapping, process->space.mappings) {
            vp_binaries_use(tasks->binaries, mapping->binary, time);
            VP_STREAM_PUT(tasks->stream, VP_CHUNK_SPACES, .space = entry_of(process, mapping));
        }
    }
    vp_binaries_keep(tasks->binaries, time, vp_growth(catch_ns + 60 * VP_SECOND, time));
}

void vp_tasks_read_maps(struct vp_tasks *tasks, uint64_t time, struct vp_process *process)
{
    VP_AUTO_LINES lines = vp_proc_open_maps(process->entry.id);
    for (struct vp_proc_map map; vp_proc_next_map(&lines, &map);)
        if (map.executable)
            vp_tasks_map(tasks, time, process, &map);
}

void vp_tasks_doubt_maps(struct vp_tasks *tasks)
{
    VP_EACH_PROCESS (process, tasks)
        process->maps_in_doubt = true;
}
