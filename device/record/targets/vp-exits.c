#include "vp-exits.h"

#include "vp-alloc.h"
#include "vp-file.h"
#include "vp-reader.h"
#include "vp-system.h"
#include "vp-time.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/acct.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define LONGEST_DYING (60 * VP_SECOND)

enum {
    MESSAGE_SIZE = 2048,
    QUEUE_SIZE = 1 << 20, /* the most; each exit takes 1 KiB while it waits */
};

static bool ask(int fd, uint16_t family, uint8_t command, uint16_t attribute, const char *text)
{
    struct {
        struct nlmsghdr header;
        struct genlmsghdr generic;
        struct nlattr attribute;
        char text[32];
    } request = {{.nlmsg_type = family, .nlmsg_flags = NLM_F_REQUEST}, {command, 1}};
    size_t size = (size_t)snprintf(request.text, sizeof request.text, "%s", text) + 1;
    request.attribute = (struct nlattr){(uint16_t)(NLA_HDRLEN + size), attribute};
    request.header.nlmsg_len = (uint32_t)(sizeof request - sizeof request.text + NLA_ALIGN(size));
    return send(fd, &request, request.header.nlmsg_len, 0) > 0;
}

/* The attributes of the next message from the kernel. False if there is none. */
static bool receive(int fd, uint8_t message[MESSAGE_SIZE], struct vp_reader *attributes)
{
    struct sockaddr_nl sender = {0};
    ssize_t size = recvfrom(fd, message, MESSAGE_SIZE, 0, (struct sockaddr *)&sender,
                            &(socklen_t){sizeof sender});
    *attributes = vp_reader_make(message, size < 0 || sender.nl_pid ? 0 : (size_t)size);
    vp_reader_u32(attributes); /* its length */
    bool is_error = vp_reader_u16(attributes) == NLMSG_ERROR;
    vp_reader_bytes(attributes, NLMSG_HDRLEN + GENL_HDRLEN - 6);
    if (is_error)
        vp_reader_fail(attributes);
    return size >= 0 || errno == ENOBUFS;
}

/* A reader that has failed if there is none. */
static struct vp_reader find_attribute(struct vp_reader attributes, uint16_t type)
{
    while (!attributes.failed) {
        size_t size = vp_reader_u16(&attributes);
        bool is_it = (vp_reader_u16(&attributes) & NLA_TYPE_MASK) == type;
        struct vp_reader value = vp_reader_sub(&attributes, size - NLA_HDRLEN);
        if (is_it)
            return value;
        vp_reader_bytes(&attributes, NLA_ALIGN(size) - size);
    }
    return attributes;
}

int vp_exits_open(void)
{
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_GENERIC);
    uint8_t message[MESSAGE_SIZE];
    struct vp_reader answer;
    if (fd < 0 ||
        !ask(fd, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME) ||
        !receive(fd, message, &answer)) {
        vp_fd_close(&fd);
        return -1;
    }
    struct vp_reader id = find_attribute(answer, CTRL_ATTR_FAMILY_ID);
    uint16_t family = vp_reader_u16(&id);
    char cores[16];
    snprintf(cores, sizeof cores, "0-%u", vp_system_cpu_count() - 1);
    setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){QUEUE_SIZE}, sizeof(int));
    /* A refusal is there by the time that the call returns. */
    if (id.failed ||
        !ask(fd, family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cores) ||
        (receive(fd, message, &answer) && answer.failed))
        vp_fd_close(&fd);
    return fd;
}

bool vp_exits_take(int fd, struct vp_exit *exit)
{
    uint8_t message[MESSAGE_SIZE];
    for (struct vp_reader attributes; fd >= 0 && receive(fd, message, &attributes);) {
        struct vp_reader task = find_attribute(attributes, TASKSTATS_TYPE_AGGR_PID);
        struct vp_reader tid = find_attribute(task, TASKSTATS_TYPE_PID);
        struct vp_reader figures = find_attribute(task, TASKSTATS_TYPE_STATS);
        vp_reader_bytes(&figures, offsetof(struct taskstats, ac_exitcode));
        int status = (int)vp_reader_u32(&figures);
        uint8_t flags = vp_reader_u8(&figures);
        *exit = (struct vp_exit){(int)vp_reader_u32(&tid), status, flags & AXSIG, flags & ACORE};
        if (!figures.failed && !tid.failed)
            return true;
    }
    return false;
}

/* The kernel's own killer says "Killed process 812 (name)". Android's, which the robot has, says
 * "Killing 'name' (812), adj". A line is "LEVEL,NUMBER,MICROSECONDS,FLAGS;TEXT", and only the
 * kernel's own have a level below 8. */
bool vp_exits_was_for_memory(int pid, uint64_t now)
{
    char own[32], androids[32], line[1024];
    snprintf(own, sizeof own, "Killed process %d (", pid);
    snprintf(androids, sizeof androids, "' (%d), adj", pid);
    VP_AUTO_FD fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    for (ssize_t size; (size = read(fd, line, sizeof line - 1)) > 0 || errno == EPIPE; errno = 0) {
        line[VP_MAX(size, 0)] = '\0';
        char *rest;
        if (strtoul(line, &rest, 10) >= 8 || !(strstr(rest, own) || strstr(rest, androids)))
            continue;
        const char *time = strchr(rest + 1, ',');
        if (time && strtoull(time + 1, NULL, 10) * 1000 + LONGEST_DYING >= now)
            return true;
    }
    return false;
}
