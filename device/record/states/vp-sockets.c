#include "vp-sockets.h"

#include "vp-alloc.h"
#include "vp-file.h"
#include "vp-time.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/xattr.h>

#define BURST VP_SECOND

enum {
    COST_FACTOR = 100,
    /* Words of a line, from 0. */
    LOCAL_WORD = 1,
    PEER_WORD = 2,
    INODE_WORD = 9,
    UNIX_INODE_WORD = 6,
    UNIX_PATH_WORD = 7,
};

static const char *word_at(const char *line, int index)
{
    for (line += strspn(line, " "); index > 0; index--) {
        line += strcspn(line, " ");
        line += strspn(line, " ");
    }
    return line;
}

static unsigned long port_of(const char *word)
{
    word += strcspn(word, ": ");
    return *word == ':' ? strtoul(word + 1, NULL, 16) : 0;
}

/* The kernel prints an address as the numbers that its words are in memory. */
static void format_address(const char *word, char text[INET6_ADDRSTRLEN])
{
    uint32_t words[4] = {0};
    size_t count = VP_MIN(strcspn(word, ": ") / 8, VP_COUNT_OF(words));
    for (size_t i = 0; i < count; i++) {
        char digits[9] = "";
        words[i] = (uint32_t)strtoul(memcpy(digits, word + 8 * i, 8), NULL, 16);
    }
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, text, INET6_ADDRSTRLEN);
}

bool vp_sockets_parse(const char *line, const char *protocol, uint64_t inode, char *text,
                      size_t size)
{
    bool is_unix = strncmp(protocol, "UNIX", strlen("UNIX")) == 0;
    if (strtoull(word_at(line, is_unix ? UNIX_INODE_WORD : INODE_WORD), NULL, 10) != inode)
        return false;
    if (is_unix) {
        snprintf(text, size, "UNIX %s", word_at(line, UNIX_PATH_WORD));
        return *word_at(line, UNIX_PATH_WORD);
    }
    const char *peer = word_at(line, PEER_WORD);
    char address[INET6_ADDRSTRLEN];
    format_address(peer, address);
    if (port_of(peer))
        snprintf(text, size, strchr(address, ':') ? "%.3s [%s]:%lu" : "%.3s %s:%lu", protocol,
                 address, port_of(peer));
    else
        snprintf(text, size, "%.3s port %lu", protocol, port_of(word_at(line, LOCAL_WORD)));
    return true;
}

static bool search(int tid, const char *link, uint64_t inode, char *text, size_t size)
{
    static const char *const TABLES[][2] = {{"TCP", "tcp"},   {"TCPv6", "tcp6"},
                                            {"UDP", "udp"},   {"UDPv6", "udp6"},
                                            {"UNIX", "unix"}, {"UNIX-STREAM", "unix"}};
    char protocol[32] = "";
    getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
    for (size_t i = 0; i < VP_COUNT_OF(TABLES); i++) {
        if (strcmp(protocol, TABLES[i][0]) != 0)
            continue;
        VP_AUTO_LINES lines = vp_lines_open("/proc/%d/net/%s", tid, TABLES[i][1]);
        for (const char *line; (line = vp_lines_next(&lines));)
            if (vp_sockets_parse(line, protocol, inode, text, size))
                return true;
    }
    return false;
}

void vp_sockets_describe(struct vp_sockets *sockets, int tid, const char *link, char *name,
                         size_t size)
{
    uint64_t inode = strtoull(name + strcspn(name, "0123456789"), NULL, 10), now = vp_time_now();
    __typeof__(*sockets->known) *known = &sockets->known[inode % VP_COUNT_OF(sockets->known)];
    if (known->inode != inode) {
        if (sockets->paid_until > now + BURST)
            return;
        uint64_t used = vp_time_used();
        known->inode = inode;
        if (!search(tid, link, inode, known->text, sizeof known->text))
            known->text[0] = '\0';
        sockets->paid_until =
            VP_MAX(sockets->paid_until, now) + COST_FACTOR * (vp_time_used() - used);
    }
    if (known->text[0])
        snprintf(name, size, "%s", known->text);
}
