#include "vp-interrupt.h"

#include "vp-output.h"

#include <glib-unix.h>

/* `timeout` signals a command and then its group, which must count as once. */
#define ECHO_US (G_USEC_PER_SEC / 5)

static GCancellable *stages[2];

static gboolean on_signal(gpointer data)
{
    static guint count;
    static gint64 last_us;
    if (count > 0 && g_get_monotonic_time() - last_us < ECHO_US)
        return G_SOURCE_CONTINUE;
    last_us = g_get_monotonic_time();
    if (count == G_N_ELEMENTS(stages)) {
        vp_output_abandon_all();
        _exit(EXIT_FAILURE);
    }
    g_cancellable_cancel(stages[count++]);
    return G_SOURCE_CONTINUE;
}

static gpointer listen_for_signals(gpointer loop)
{
    g_main_loop_run(loop);
    return NULL;
}

/* Commands block in their own thread, so signals are heard in another. */
static void start_once(void)
{
    if (stages[0])
        return;
    for (guint i = 0; i < G_N_ELEMENTS(stages); i++)
        stages[i] = g_cancellable_new();
    g_autoptr(GMainContext) context = g_main_context_new();
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (guint i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction current;
        if (signals[i] == SIGHUP && sigaction(SIGHUP, NULL, &current) == 0 &&
            current.sa_handler == SIG_IGN)
            continue; /* nohup */
        g_autoptr(GSource) source = g_unix_signal_source_new(signals[i]);
        g_source_set_callback(source, on_signal, NULL, NULL);
        g_source_attach(source, context);
    }
    g_thread_unref(g_thread_new("signals", listen_for_signals, g_main_loop_new(context, FALSE)));
}

GCancellable *vp_interrupt_first(void)
{
    start_once();
    return stages[0];
}

GCancellable *vp_interrupt_second(void)
{
    start_once();
    return stages[1];
}
