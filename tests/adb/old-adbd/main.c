/* A strict stand-in for the robot's old adbd, serving one connection on stdin and stdout. It hangs
 * up on any breach of that daemon's limits. Commands and files are real.
 *
 *   --keys FILE   demand a signature by one of these public keys
 *   --approve     accept a key that is offered, and add it to FILE; else leave the host waiting
 *   --path PATH   the PATH of commands */
#include "old-adbd.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    VERSION = 0x01000000,
    MAX_PAYLOAD = 4096,
    MAX_STREAMS = 64,
};

typedef struct {
    guint32 command, arg0, arg1, size, checksum, magic;
    guint8 payload[MAX_PAYLOAD];
} Message;
#define HEADER_SIZE offsetof(Message, payload)

typedef struct {
    guint32 id; /* 0 for a free slot */
    guint32 host_id;
    int fd;
    gboolean may_send;
    guint8 pending[MAX_PAYLOAD]; /* written by the host, and not yet acknowledged */
    gsize pending_size;
} Stream;

static char *keys_file;
static gboolean approve;
static char *command_path;
static gboolean online;
static guint8 token[TOKEN_SIZE];
static Stream streams[MAX_STREAMS];

void require(gboolean kept, const char *rule)
{
    if (kept)
        return;
    fprintf(stderr, "old-adbd: hanging up, since %s\n", rule);
    _exit(1);
}

void read_all(int fd, void *bytes, gsize size)
{
    if (size && recv(fd, bytes, size, MSG_WAITALL) != (gssize)size)
        _exit(0);
}

void write_all(int fd, const void *bytes, gsize size)
{
    if (size && write(fd, bytes, size) != (gssize)size)
        _exit(0);
}

static guint32 sum_payload(const Message *message)
{
    guint32 sum = 0;
    for (guint32 i = 0; i < message->size; i++)
        sum += message->payload[i];
    return sum;
}

static void send_message(guint32 command, guint32 arg0, guint32 arg1, const void *payload,
                         gsize size)
{
    Message message = {command, arg0, arg1, size, 0, ~command};
    if (size)
        memcpy(message.payload, payload, size);
    message.checksum = sum_payload(&message);
    write_all(STDOUT_FILENO, &message, HEADER_SIZE + size);
}

static void go_online(void)
{
    static const char banner[] = "device::ro.product.name=;ro.product.model=;ro.product.device=;";
    online = TRUE;
    send_message(ID("CNXN"), VERSION, MAX_PAYLOAD, banner, sizeof banner);
}

static void challenge(void)
{
    require(getrandom(token, sizeof token, 0) == sizeof token, "there is no randomness");
    send_message(ID("AUTH"), 1, 0, token, sizeof token);
}

static const char *text_of(const Message *message)
{
    require(message->size > 0 && message->payload[message->size - 1] == '\0', "text ends in NUL");
    return (const char *)message->payload;
}

static void handle_auth(const Message *message)
{
    require(keys_file && (message->arg0 == 2 || message->arg0 == 3), "AUTH answers a challenge");
    if (message->arg0 == 2) {
        if (auth_verify(keys_file, token, message->payload, message->size))
            go_online();
        else
            challenge();
    } else if (approve) {
        FILE *keys = fopen(keys_file, "a");
        fprintf(keys, "%s\n", text_of(message));
        fclose(keys);
        go_online();
    }
}

static void run_service(const char *name, int fd)
{
    setsid();
    dup2(fd, STDIN_FILENO);
    dup2(fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    if (g_str_equal(name, "sync:")) {
        sync_serve();
        _exit(0);
    }
    dup2(STDOUT_FILENO, STDERR_FILENO);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    if (command_path)
        g_setenv("PATH", command_path, TRUE);
    execl("/bin/sh", "sh", "-c", name + strlen("exec:"), NULL);
    _exit(127);
}

static Stream *find_stream(guint32 id)
{
    for (Stream *stream = streams; stream < streams + MAX_STREAMS; stream++) {
        if (stream->id == id)
            return stream;
    }
    return NULL;
}

static void handle_open(const Message *message)
{
    static guint32 last_id = 1000; /* unlike the host's, so that a swap shows */
    const char *name = text_of(message);
    require(message->arg0 != 0 && message->arg1 == 0, "OPEN has one id");
    Stream *stream = find_stream(0);
    int ends[2];
    if (!stream || !(g_str_equal(name, "sync:") || g_str_has_prefix(name, "exec:")) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) {
        send_message(ID("CLSE"), 0, message->arg0, NULL, 0);
        return;
    }
    if (fork() == 0)
        run_service(name, ends[1]);
    close(ends[1]);
    *stream = (Stream){++last_id, message->arg0, ends[0], TRUE};
    send_message(ID("OKAY"), stream->id, stream->host_id, NULL, 0);
}

/* The command gets no signal. */
static void close_stream(Stream *stream)
{
    close(stream->fd);
    *stream = (Stream){0};
}

static void hang_up(Stream *stream)
{
    send_message(ID("CLSE"), 0, stream->host_id, NULL, 0);
    close_stream(stream);
}

static void handle_stream_message(const Message *message)
{
    require(message->arg1 != 0, "a stream's message names it");
    Stream *stream = find_stream(message->arg1);
    if (!stream)
        return;
    require(message->arg0 == stream->host_id, "both ids belong to one stream");
    if (message->command == ID("WRTE")) {
        require(stream->pending_size == 0 && message->size > 0, "each WRTE waits for an OKAY");
        memcpy(stream->pending, message->payload, message->size);
        stream->pending_size = message->size;
    } else if (message->command == ID("OKAY")) {
        require(!stream->may_send && message->size == 0, "an OKAY answers one WRTE");
        stream->may_send = TRUE;
    } else {
        require(message->command == ID("CLSE"), "there are six commands");
        close_stream(stream);
    }
}

static void receive_message(void)
{
    Message message;
    read_all(STDIN_FILENO, &message, HEADER_SIZE);
    require(message.magic == ~message.command, "the magic is the command inverted");
    require(message.size <= MAX_PAYLOAD, "a payload is at most 4096 bytes");
    read_all(STDIN_FILENO, message.payload, message.size);
    require(message.checksum == sum_payload(&message), "checksums are verified");

    if (message.command == ID("CNXN")) {
        if (keys_file)
            challenge();
        else
            go_online();
    } else if (message.command == ID("AUTH")) {
        handle_auth(&message);
    } else {
        require(online, "streams come after the handshake");
        if (message.command == ID("OPEN"))
            handle_open(&message);
        else
            handle_stream_message(&message);
    }
}

/* Input for a command that has ended closes the stream, and its unsent output is lost. */
static void feed_service(Stream *stream)
{
    gssize count = send(stream->fd, stream->pending, stream->pending_size, MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN) {
        hang_up(stream);
        return;
    }
    count = MAX(count, 0);
    stream->pending_size -= (gsize)count;
    memmove(stream->pending, stream->pending + count, stream->pending_size);
    if (stream->pending_size == 0)
        send_message(ID("OKAY"), stream->id, stream->host_id, NULL, 0);
}

static void forward_output(Stream *stream)
{
    guint8 output[MAX_PAYLOAD];
    gssize count = read(stream->fd, output, sizeof output);
    if (count > 0) {
        stream->may_send = FALSE;
        send_message(ID("WRTE"), stream->id, stream->host_id, output, (gsize)count);
    } else {
        hang_up(stream);
    }
}

/* The host goes first, so that a second WRTE is seen before the first has been acknowledged. */
static void serve_once(void)
{
    GPollFD fds[MAX_STREAMS + 1] = {[MAX_STREAMS] = {STDIN_FILENO, G_IO_IN}};
    for (guint i = 0; i < MAX_STREAMS; i++) {
        fds[i].events =
            (streams[i].may_send ? G_IO_IN : 0) | (streams[i].pending_size ? G_IO_OUT : 0);
        fds[i].fd = streams[i].id && fds[i].events ? streams[i].fd : -1;
    }
    g_poll(fds, G_N_ELEMENTS(fds), -1);
    if (fds[MAX_STREAMS].revents) {
        receive_message();
        return;
    }
    for (guint i = 0; i < MAX_STREAMS; i++) {
        if (fds[i].revents && streams[i].pending_size)
            feed_service(&streams[i]);
        if ((fds[i].revents & ~G_IO_OUT) && streams[i].may_send)
            forward_output(&streams[i]);
    }
}

int main(int argc, char **argv)
{
    const GOptionEntry options[] = {
        {"keys", 0, 0, G_OPTION_ARG_FILENAME, &keys_file},
        {"approve", 0, 0, G_OPTION_ARG_NONE, &approve},
        {"path", 0, 0, G_OPTION_ARG_FILENAME, &command_path},
        {NULL},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, options, NULL);
    require(g_option_context_parse(context, &argc, &argv, NULL), "the options are wrong");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    for (;;)
        serve_once();
}
