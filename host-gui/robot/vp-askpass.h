/* Carries the questions that ssh would ask on a terminal to the user. ssh itself then checks and
 * stores the host's key, just as the user has configured it. */
#pragma once

#include "vp-connect-options.h"

#include <gio/gio.h>

typedef struct {
    char *path;
    int fd;
} VpFifo;

typedef struct {
    char **environment;      /* for ssh */
    char *declined_key;      /* the fingerprint of a new key that was not accepted, or NULL */
    VpFifo question, answer; /* private */
} VpAskpass;

/* Keeps two files in the private `folder` while it lives. */
VpAskpass *vp_askpass_new(const char *folder, GError **error);
void vp_askpass_free(VpAskpass *askpass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpAskpass, vp_askpass_free)

/* Answers the question that is waiting, if any. One about a new host key goes to the user, and
 * others, such as for a passphrase, are declined. */
void vp_askpass_answer(VpAskpass *askpass, const VpConnectOptions *options);
