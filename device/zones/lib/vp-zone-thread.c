#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "vp-zone-thread.h"

#include "vp-zone-tally.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Beyond this, threads that end are added together, so that they cannot crowd out the rest. */
    MAX_ENDED_TALLIES = VP_ZONE_MAX_TALLIES / 4
};

VP_ZONE_THREAD_LOCAL struct vp_zone_thread *vp_zone_thread_self;

static struct vp_zone_thread threads[VP_ZONE_MAX_THREADS];
static uint32_t taken[VP_ZONE_MAX_THREADS];
static pthread_key_t exit_key;
static void (*tell_of_end)(struct vp_zone_thread *thread);
/* Guards the tallies of threads that have ended. */
static pthread_mutex_t exit_lock = PTHREAD_MUTEX_INITIALIZER;

static bool swap(uint32_t *place, uint32_t expected, uint32_t value)
{
    return VP_LOAD(*place) == expected &&
           __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static void join_region(struct vp_zone_thread *thread)
{
    uint32_t index = (uint32_t)(thread - threads), count;
    thread->tid = (int32_t)syscall(SYS_gettid);
    thread->ring = &vp_zone_memory->rings[index];
    thread->lane = &vp_zone_memory->lanes[index];
    VP_RELEASE(thread->lane->tid, thread->tid);
    memset(thread->tallies, 0, sizeof thread->tallies);
    while ((count = VP_LOAD(vp_zone_memory->ring_count)) <= index)
        swap(&vp_zone_memory->ring_count, count, index + 1);
}

struct vp_zone_thread *vp_zone_thread_claim(void)
{
    for (unsigned i = 0; i < VP_ZONE_MAX_THREADS; i++) {
        if (swap(&taken[i], false, true)) {
            memset(&threads[i], 0, sizeof threads[i]);
            join_region(&threads[i]);
            pthread_setspecific(exit_key, &threads[i]);
            return vp_zone_thread_self = &threads[i];
        }
    }
    return NULL;
}

bool vp_zone_thread_claim_tally(struct vp_zone_thread *thread, uint32_t kind)
{
    for (unsigned i = 0; i < VP_ZONE_MAX_TALLIES; i++) {
        struct vp_zone_label *label = &vp_zone_memory->labels[i];
        if (!swap(&label->state, VP_ZONE_TALLY_FREE, VP_ZONE_TALLY_CLAIMED))
            continue;
        char name[VP_ZONE_THREAD_NAME_SIZE] = "";
        prctl(PR_GET_NAME, name);
        for (size_t at = 0; at < sizeof name; at++)
            VP_STORE(label->thread_name[at], name[at]);
        VP_RELEASE(label->kind, kind);
        VP_STORE(label->tid, thread->tid);
        VP_STORE(label->epoch, VP_LOAD(vp_zone_memory->epoch) - 1);
        VP_RELEASE(label->state, VP_ZONE_TALLY_LIVE);
        thread->tallies[kind] = (uint16_t)(i + 1);
        return true;
    }
    return false;
}

/* Frees the tallies of ended threads that have been cleared, and counts the others. */
static unsigned sweep_ended(uint32_t epoch)
{
    unsigned count = 0;
    for (unsigned i = 0; i < VP_ZONE_MAX_TALLIES; i++) {
        struct vp_zone_label *label = &vp_zone_memory->labels[i];
        if (VP_LOAD(label->state) != VP_ZONE_TALLY_ENDED)
            continue;
        if (label->epoch == epoch)
            count++;
        else
            VP_RELEASE(label->state, VP_ZONE_TALLY_FREE);
    }
    return count;
}

static void add_to_other_threads(unsigned index)
{
    struct vp_zone_label *labels = vp_zone_memory->labels;
    for (unsigned i = 0; i < VP_ZONE_MAX_TALLIES; i++) {
        if (VP_LOAD(labels[i].state) == VP_ZONE_TALLY_ENDED && labels[i].tid == 0 &&
            labels[i].kind == labels[index].kind) {
            vp_zone_tally_merge(&vp_zone_memory->tallies[i], &vp_zone_memory->tallies[index]);
            VP_RELEASE(labels[index].state, VP_ZONE_TALLY_FREE);
            return;
        }
    }
    VP_STORE(labels[index].tid, 0);
    VP_RELEASE(labels[index].state, VP_ZONE_TALLY_ENDED);
}

static void retire_tallies(const struct vp_zone_thread *thread)
{
    uint32_t epoch = VP_LOAD(vp_zone_memory->epoch);
    bool crowded = sweep_ended(epoch) >= MAX_ENDED_TALLIES;
    for (unsigned kind = 0; kind < VP_ZONE_MAX_KINDS; kind++) {
        if (!thread->tallies[kind])
            continue;
        unsigned index = thread->tallies[kind] - 1U;
        struct vp_zone_label *label = &vp_zone_memory->labels[index];
        if (label->epoch != epoch)
            VP_RELEASE(label->state, VP_ZONE_TALLY_FREE);
        else if (crowded)
            add_to_other_threads(index);
        else
            VP_RELEASE(label->state, VP_ZONE_TALLY_ENDED);
    }
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct vp_zone_thread *thread = vp_zone_thread_self;
    if (!thread)
        return;
    tell_of_end(thread);
    vp_zone_thread_self = NULL;
    pthread_mutex_lock(&exit_lock);
    retire_tallies(thread);
    pthread_mutex_unlock(&exit_lock);
    VP_RELEASE(taken[thread - threads], false);
}

bool vp_zone_threads_start(void (*on_end)(struct vp_zone_thread *thread))
{
    tell_of_end = on_end;
    return pthread_key_create(&exit_key, on_thread_exit) == 0;
}

void vp_zone_threads_stop(void)
{
    pthread_key_delete(exit_key);
}

void vp_zone_threads_forked(void)
{
    pthread_mutex_init(&exit_lock, NULL);
    if (!vp_zone_memory)
        vp_zone_thread_self = NULL;
    for (unsigned i = 0; i < VP_ZONE_MAX_THREADS; i++)
        taken[i] = &threads[i] == vp_zone_thread_self;
    struct vp_zone_thread *thread = vp_zone_thread_self;
    if (!thread)
        return;
    /* The runs that it inherits stay out of its lane, as a child seldom means to end them. */
    join_region(thread);
    /* The child's CPU clock starts again from 0. */
    for (unsigned i = 0; i < thread->depth; i++)
        thread->frames[i].start.cpu = thread->frames[i].nested.cpu = 0;
}
