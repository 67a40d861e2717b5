#include "vp-strangers.h"

#include <linux/perf_event.h>

#define NO_NAME "[unknown]"

enum {
    /* Definitions are never dropped, and a host takes a million. */
    MOST_DEFINITIONS = 100000,
    MOST_SWEEPS_IN_DOUBT = 60,
};

static void remove_those(struct vp_strangers *strangers, bool all)
{
    struct vp_stranger *next = vp_id_table_next(&strangers->table, NULL);
    for (struct vp_stranger *stranger; (stranger = next);) {
        next = vp_id_table_next(&strangers->table, stranger);
        if (all || (stranger->sweeps_since_end && stranger->sweeps_since_end++ > 1) ||
            (stranger->sweeps_in_doubt && stranger->sweeps_in_doubt++ > MOST_SWEEPS_IN_DOUBT)) {
            vp_id_table_remove(&strangers->table, &stranger->entry);
            free(stranger);
        }
    }
}

void vp_strangers_clear(struct vp_strangers *strangers)
{
    remove_those(strangers, true);
}

void vp_strangers_doubt(struct vp_strangers *strangers)
{
    for (struct vp_stranger *each = NULL; (each = vp_id_table_next(&strangers->table, each));)
        each->sweeps_in_doubt = VP_MAX(each->sweeps_in_doubt, 1);
}

void vp_strangers_sweep(struct vp_strangers *strangers)
{
    remove_those(strangers, false);
}

static void keep(struct vp_strangers *strangers, struct vp_stranger *stranger)
{
    vp_standing_forget(&stranger->standing);
    if (stranger->defined)
        vp_history_keep(strangers->stream->history, VP_CHUNK_THREADS, stranger->number);
}

void vp_strangers_keep(struct vp_strangers *strangers)
{
    strangers->definitions = 0;
    keep(strangers, &strangers->nameless);
    for (struct vp_stranger *each = NULL; (each = vp_id_table_next(&strangers->table, each));)
        keep(strangers, each);
}

/* Ids are used again, so this may take over the entry of an earlier thread. */
static struct vp_stranger *start(struct vp_strangers *strangers, int pid, int tid)
{
    struct vp_stranger *stranger = vp_id_table_find(&strangers->table, tid);
    if (!stranger) {
        stranger = VP_NEW(struct vp_stranger);
        vp_id_table_add(&strangers->table, &stranger->entry, tid);
    }
    *stranger = (struct vp_stranger){stranger->entry, pid};
    return stranger;
}

struct vp_stranger *vp_strangers_find(struct vp_strangers *strangers, int pid, int tid)
{
    struct vp_stranger *stranger = vp_id_table_find(&strangers->table, tid);
    bool is_known = stranger && stranger->pid == pid;
    if (is_known && !stranger->sweeps_in_doubt)
        return stranger;
    if (tid <= 0 || pid <= 0)
        return &strangers->nameless;
    stranger = is_known ? stranger : start(strangers, pid, tid);
    stranger->sweeps_in_doubt = 0;
    /* One that has ended by now keeps the name that it had. */
    char name[VP_COMM_SIZE];
    if (!vp_file_read(name, sizeof name, "/proc/%d/task/%d/comm", pid, tid)) {
        strcpy(name, is_known ? stranger->name : NO_NAME);
        stranger->sweeps_since_end = 1;
    }
    stranger->defined &= strcmp(name, stranger->name) == 0;
    strcpy(stranger->name, name);
    return stranger;
}

uint32_t vp_strangers_number(struct vp_strangers *strangers, struct vp_stranger *stranger)
{
    if (!stranger->defined && strangers->definitions >= MOST_DEFINITIONS)
        stranger = &strangers->nameless;
    if (stranger->defined)
        return stranger->number;
    int pid = stranger->pid;
    struct vp_thread_entry entry = {-1, -1, NO_NAME, NO_NAME};
    if (stranger != &strangers->nameless)
        entry = (struct vp_thread_entry){pid, stranger->entry.id, stranger->name,
                                         vp_strangers_find(strangers, pid, pid)->name};
    strangers->definitions++;
    stranger->defined = true;
    return stranger->number = VP_STREAM_PUT(strangers->stream, VP_CHUNK_THREADS, .thread = entry);
}

void vp_strangers_take(struct vp_strangers *strangers, uint32_t type, struct vp_reader body)
{
    int pid = (int)vp_reader_u32(&body);
    int parent_pid = type == PERF_RECORD_COMM ? 0 : (int)vp_reader_u32(&body);
    int tid = (int)vp_reader_u32(&body);
    if (tid <= 0)
        return;
    struct vp_stranger *stranger = vp_id_table_find(&strangers->table, tid);
    if (type == PERF_RECORD_EXIT) {
        vp_strangers_find(strangers, pid, tid)->sweeps_since_end = 1;
        return;
    }
    char name[VP_COMM_SIZE];
    snprintf(name, sizeof name, "%s",
             type == PERF_RECORD_COMM
                 ? vp_reader_cstr(&body)
                 : vp_strangers_find(strangers, parent_pid, (int)vp_reader_u32(&body))->name);
    if (type == PERF_RECORD_FORK || !stranger || stranger->pid != pid)
        stranger = start(strangers, pid, tid);
    stranger->defined = false;
    stranger->sweeps_since_end = 0;
    strcpy(stranger->name, *name ? name : NO_NAME);
}
