#include "vp-connection.h"

#include "vp-signal.h"
#include "vp-worker.h"

enum {
    /* Between looks at a robot. Each starts a shell there. */
    LOOK_INTERVAL_S = 3,
    /* Long enough for a roam between access points. */
    ANSWER_TIMEOUT_S = 8,
    /* Between attempts to connect: two more after each that failed, up to this. */
    LONGEST_PAUSE_S = 5,
    /* A robot that boots answers before its programs have started, so the first looks list them. */
    LISTING_LOOKS = 20,
};

struct _VpConnection {
    GObject parent;
    VpWorker *worker;
    guint timer;
    guint failures; /* in a row */
    guint listing_looks;
    gboolean in_use;
    gboolean lost;
    char *failure; /* the message of the last "failed", until it is recovered from */
    char *address;
    char *status;
    gboolean busy;
    VpRobot *robot;
    GArray *processes;
    GAsyncQueue *answers; /* of the job that asked last */
};

G_DEFINE_FINAL_TYPE(VpConnection, vp_connection, G_TYPE_OBJECT)

typedef enum {
    ANSWER_NONE,
    ANSWER_TRUST,
    ANSWER_REFUSE,
} Answer;

typedef struct {
    VpConnection *connection; /* alive unless the job is cancelled */
    GCancellable *cancellable;
    char *address;
    gboolean asked; /* for by the user, who then sees how it goes */
    VpRobot *robot;
    gboolean lists;
    gboolean vanished;
    gboolean host_refused; /* by the user */
    GArray *processes;
    GError *error;
} ListJob;

/* From the job's thread to the main one: a status, or with `answers` a host and its key. */
typedef struct {
    VpConnection *connection;
    GCancellable *cancellable;
    char *text;
    char *fingerprint;
    GAsyncQueue *answers;
} Word;

static void word_free(gpointer data)
{
    Word *word = data;
    g_object_unref(word->cancellable);
    g_free(word->text);
    g_free(word->fingerprint);
    g_clear_pointer(&word->answers, g_async_queue_unref);
    g_free(word);
}

static void set_status(VpConnection *self, gboolean busy, const char *status)
{
    g_free(self->status);
    self->status = g_strdup(status);
    self->busy = busy;
    g_signal_emit_by_name(self, "changed");
}

static gboolean deliver(gpointer data)
{
    Word *word = data;
    if (g_cancellable_is_cancelled(word->cancellable))
        return G_SOURCE_REMOVE;
    VpConnection *self = word->connection;
    if (word->answers) {
        g_clear_pointer(&self->answers, g_async_queue_unref);
        self->answers = g_async_queue_ref(word->answers);
        g_signal_emit_by_name(self, "unknown-host", word->text, word->fingerprint);
    } else {
        set_status(self, TRUE, word->text);
    }
    return G_SOURCE_REMOVE;
}

/* At the priority of the job's own ending, so that none arrives after that. */
static void post(ListJob *job, Word word)
{
    word.connection = job->connection;
    word.cancellable = g_object_ref(job->cancellable);
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver, g_memdup2(&word, sizeof word), word_free);
}

static void on_status(const char *message, gpointer data)
{
    ListJob *job = data;
    if (job->asked)
        post(job, (Word){.text = g_utf8_make_valid(message, -1)});
}

static gboolean confirm_host_key(const char *host, const char *fingerprint, gpointer data)
{
    ListJob *job = data;
    g_autoptr(GAsyncQueue) answers = g_async_queue_new();
    post(job, (Word){
                  .text = g_utf8_make_valid(host, -1),
                  .fingerprint = g_utf8_make_valid(fingerprint, -1),
                  .answers = g_async_queue_ref(answers),
              });
    Answer answer =
        GPOINTER_TO_UINT(vp_deadline_pop(answers, VP_NO_DEADLINE, job->cancellable, NULL));
    job->host_refused = answer != ANSWER_TRUST;
    return answer == ANSWER_TRUST;
}

/* A link that has died is not replaced here. The robot's adbd takes one client, so all must let go
 * of the old link first. */
static void list_job_run(gpointer data, GCancellable *cancellable)
{
    ListJob *job = data;
    job->cancellable = cancellable;
    if (job->robot) {
        job->vanished =
            !vp_robot_answers(job->robot, vp_deadline_in(ANSWER_TIMEOUT_S), cancellable);
        if (!job->vanished && !job->lists)
            return;
    } else {
        VpConnectOptions options = {
            .confirm_host_key = confirm_host_key,
            .status = on_status,
            .user_data = job,
        };
        job->robot =
            vp_robot_connect(job->address, &options, VP_NO_DEADLINE, cancellable, &job->error);
    }
    if (job->robot && !job->vanished)
        job->processes =
            vp_robot_list_processes(job->robot, VP_NO_DEADLINE, cancellable, &job->error);
    if (!job->processes)
        g_clear_pointer(&job->robot, vp_robot_unref);
}

static void set_robot(VpConnection *self, VpRobot *robot, GArray *processes)
{
    g_clear_pointer(&self->robot, vp_robot_unref);
    g_clear_pointer(&self->processes, g_array_unref);
    self->robot = robot;
    self->processes = processes;
    g_signal_emit_by_name(self, "listed");
}

static void submit(VpConnection *self, gboolean asked)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    ListJob *job = g_new0(ListJob, 1);
    job->connection = self;
    job->address = g_strdup(self->address);
    job->asked = asked;
    job->lists = asked || self->listing_looks > 0;
    job->robot = self->robot ? vp_robot_ref(self->robot) : NULL;
    vp_worker_submit(self->worker, job);
}

static gboolean look_again(gpointer data)
{
    VpConnection *self = data;
    if (self->in_use)
        return G_SOURCE_CONTINUE;
    self->timer = 0;
    submit(self, FALSE);
    return G_SOURCE_REMOVE;
}

/* Waiting is unlikely to mend these. */
static gboolean needs_user(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
}

/* A robot that let us in before may refuse only while it boots. */
static void plan_next_look(VpConnection *self, const GError *error)
{
    if ((needs_user(error) && !self->lost) || g_str_equal(self->address, "local"))
        return;
    guint seconds = self->robot ? LOOK_INTERVAL_S : MIN(2 * self->failures, LONGEST_PAUSE_S);
    self->timer = g_timeout_add_seconds(seconds, look_again, self);
}

static gboolean has_failure_to_tell(const VpConnection *self, const ListJob *job)
{
    return job->error && (job->asked || (needs_user(job->error) &&
                                         g_strcmp0(job->error->message, self->failure) != 0));
}

static void tell_outcome(VpConnection *self, const ListJob *job)
{
    if (has_failure_to_tell(self, job)) {
        g_free(self->failure);
        self->failure = g_strdup(job->error->message);
        g_signal_emit_by_name(self, "failed", self->failure);
    } else if (self->robot && self->failure) {
        g_autofree char *failure = g_steal_pointer(&self->failure);
        g_signal_emit_by_name(self, "recovered", failure);
    }
}

static gboolean has_new_name(const GArray *now, const GArray *before)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; before && i < before->len; i++)
        g_hash_table_add(names, g_array_index(before, VpProcess, i).name);
    for (guint i = 0; now && i < now->len; i++) {
        if (!g_hash_table_contains(names, g_array_index(now, VpProcess, i).name))
            return TRUE;
    }
    return FALSE;
}

/* A look that finds nothing new leaves the window alone, as the user may be choosing from a list.
 */
static void list_job_done(gpointer owner, gpointer data)
{
    VpConnection *self = owner;
    ListJob *job = data;
    gboolean is_news = job->asked || job->robot != self->robot || job->host_refused ||
                       has_failure_to_tell(self, job) ||
                       has_new_name(job->processes, self->processes);
    if (job->robot && !self->robot && self->failures)
        self->listing_looks = LISTING_LOOKS;
    else if (self->listing_looks)
        self->listing_looks--;
    self->failures = job->robot ? 0 : self->failures + 1;
    self->lost = !job->robot && (self->lost || job->vanished) && !job->host_refused;
    if (is_news) {
        set_robot(self, g_steal_pointer(&job->robot), g_steal_pointer(&job->processes));
        set_status(self, FALSE, NULL);
        tell_outcome(self, job);
    }
    if (!job->host_refused)
        plan_next_look(self, job->error);
}

static void list_job_free(gpointer data)
{
    ListJob *job = data;
    g_free(job->address);
    g_clear_pointer(&job->robot, vp_robot_unref);
    g_clear_pointer(&job->processes, g_array_unref);
    g_clear_error(&job->error);
    g_free(job);
}

static const VpWork list_work = {list_job_run, list_job_done, list_job_free};

void vp_connection_refresh(VpConnection *self)
{
    if (!self->address)
        return;
    submit(self, TRUE);
    set_status(self, TRUE, self->robot ? NULL : "Connecting…");
}

void vp_connection_open(VpConnection *self, const char *address)
{
    g_autofree char *old = self->address;
    self->address = g_strdup(address);
    self->lost = FALSE;
    self->failures = self->listing_looks = 0;
    set_robot(self, NULL, NULL);
    vp_connection_refresh(self);
}

void vp_connection_set_in_use(VpConnection *self, gboolean in_use)
{
    self->in_use = in_use;
}

void vp_connection_trust_host(VpConnection *self, gboolean trust)
{
    g_async_queue_push(self->answers, GUINT_TO_POINTER(trust ? ANSWER_TRUST : ANSWER_REFUSE));
}

const char *vp_connection_get_address(VpConnection *self)
{
    return self->address;
}

const char *vp_connection_get_status(VpConnection *self)
{
    return self->status;
}

VpRobot *vp_connection_get_robot(VpConnection *self)
{
    return self->robot;
}

const GArray *vp_connection_get_processes(VpConnection *self)
{
    return self->processes;
}

gboolean vp_connection_is_busy(VpConnection *self)
{
    return self->busy;
}

gboolean vp_connection_is_lost(VpConnection *self)
{
    return self->lost;
}

char *vp_process_selector(const GArray *processes, guint index)
{
    const VpProcess *process = &g_array_index(processes, VpProcess, index);
    gboolean reads_as_name = g_ascii_isalpha(process->name[0]) && g_str_is_ascii(process->name) &&
                             !strchr(process->name, ',');
    for (guint i = 0; reads_as_name && i < processes->len; i++)
        reads_as_name =
            i == index || !g_str_equal(g_array_index(processes, VpProcess, i).name, process->name);
    return reads_as_name ? g_strdup(process->name) : g_strdup_printf("%u", process->pid);
}

static void finalize(GObject *object)
{
    VpConnection *self = VP_CONNECTION(object);
    vp_worker_free(self->worker);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_free(self->failure);
    g_free(self->address);
    g_free(self->status);
    g_clear_pointer(&self->robot, vp_robot_unref);
    g_clear_pointer(&self->processes, g_array_unref);
    g_clear_pointer(&self->answers, g_async_queue_unref);
    G_OBJECT_CLASS(vp_connection_parent_class)->finalize(object);
}

static void vp_connection_class_init(VpConnectionClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    vp_signal_new(class, "changed", 0);
    vp_signal_new(class, "listed", 0);
    vp_signal_new(class, "failed", 1, G_TYPE_STRING);
    vp_signal_new(class, "recovered", 1, G_TYPE_STRING);
    vp_signal_new(class, "unknown-host", 2, G_TYPE_STRING, G_TYPE_STRING);
}

static void vp_connection_init(VpConnection *self)
{
    self->worker = vp_worker_new(&list_work, self);
}
