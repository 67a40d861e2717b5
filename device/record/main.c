/* vicprof-record: the part of Victor Profiler that runs on the robot. See docs/recorder.md. */
#include "vp-catches-command.h"
#include "vp-control.h"
#include "vp-held-files.h"
#include "vp-options.h"
#include "vp-post.h"
#include "vp-proc.h"
#include "vp-ps.h"
#include "vp-session.h"
#include "vp-system.h"
#include "vp-zone-command.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    /* A pipe's usual 64 KiB would not hold the first skeletons of a deep program. */
    PIPE_SIZE = 1 << 20,
};

/* A shared lock on this folder tells `vicprof clean` that a recorder runs from it. */
static int open_own_folder(void)
{
    char path[PATH_MAX];
    vp_proc_read_executable(getpid(), path);
    return open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int print_busy(void)
{
    VP_AUTO_FD folder = open_own_folder();
    bool busy = flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    puts(busy ? "busy" : "idle");
    return EXIT_SUCCESS;
}

static int complain(int status, const char *message)
{
    fprintf(stderr, "vicprof-record: %s\n", message);
    return status;
}

static int complain_of_output(const char *path, int error)
{
    fprintf(stderr, "vicprof-record: Cannot write %s: %s. Choose another place, such as /data.\n",
            path, strerror(error));
    return EXIT_FAILURE;
}

/* Writes one whole stream, for the verb in `argv`. */
static int write_stream(int fd, const struct vp_options *options, char **argv)
{
    int error = options->request.detach && !options->error[0] ? vp_post_detach() : 0;
    if (error)
        return complain(EXIT_FAILURE, strerror(-error));
    VP_AUTO_FD folder = open_own_folder();
    flock(folder, LOCK_SH);
    fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);

    struct vp_stream_writer *stream = vp_stream_writer_new(fd, options->request.output != NULL);
    if (options->request.is_watch)
        vp_stream_writer_keep_history(stream);
    struct vp_control *control = vp_control_new(stream, options->request.heartbeat);
    vp_system_write_info(stream);
    if (options->error[0])
        vp_stream_writer_notice(stream, VP_NOTICE_ERROR, "usage", "%s", options->error);
    else if (options->arguments)
        vp_session_run(options, stream, control);
    else if (strcmp(*argv, "ps") == 0)
        vp_ps_write(stream);
    else
        vp_catches_command(argv + 1, stream);
    bool holds_files = options->request.heartbeat && vp_held_files_offer(stream, getpid());
    vp_stream_writer_end(stream);

    int status = vp_control_finish(control) && !stream->failed ? 0 : EXIT_FAILURE;
    if (options->request.output && stream->queue.error)
        complain_of_output(options->request.output, stream->queue.error);
    if (holds_files)
        vp_control_linger(control);
    vp_control_free(control);
    vp_stream_writer_free(stream);
    return options->error[0] ? EXIT_USAGE : status;
}

static int run(const struct vp_options *options, char **argv)
{
    bool by_hand = options->request.output || isatty(STDOUT_FILENO);
    if (by_hand && options->error[0])
        return complain(EXIT_USAGE, options->error);
    if (!by_hand)
        return write_stream(STDOUT_FILENO, options, argv);
    if (!options->request.output)
        return complain(EXIT_USAGE, "The output is binary. Redirect it, or record with --output.");

    VP_AUTO_FD fd = open(options->request.output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return fd < 0 ? complain_of_output(options->request.output, errno)
                  : write_stream(fd, options, argv);
}

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    struct vp_options options = {0};
    if (strcmp(verb, "record") == 0 || strcmp(verb, "watch") == 0) {
        vp_options_parse(&options, argc - 1, argv + 1);
        int status = run(&options, argv + 1);
        free(options.lists);
        return status;
    }
    if ((argc == 2 && strcmp(verb, "ps") == 0) || strcmp(verb, "catches") == 0)
        return run(&options, argv + 1);
    if (argc == 2 && strcmp(verb, "busy") == 0)
        return print_busy();
    int status = strcmp(verb, "zones") == 0 ? vp_zone_command_main(argv + 2) : -1;
    if (status >= 0)
        return status;
    if (strcmp(verb, "--version") == 0)
        return puts("vicprof-record " VP_VERSION) < 0;
    bool asked = strcmp(verb, "--help") == 0;
    vp_options_print_usage(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}
