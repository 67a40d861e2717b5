/* What the parts of the stand-in share. None of them uses the client's code. */
#pragma once

#include <glib.h>

/* Four letters in wire order. */
#define ID(text) ((guint32)((text)[0] | (text)[1] << 8 | (text)[2] << 16 | (text)[3] << 24))

enum {
    TOKEN_SIZE = 20
};

/* Hangs up, saying why on stderr, unless the rule was kept. */
void require(gboolean kept, const char *rule);

/* Both end the process quietly once the other end has gone. */
void read_all(int fd, void *bytes, gsize size);
void write_all(int fd, const void *bytes, gsize size);

/* Whether a key in the file, which has lines as in adbkey.pub, signed the token. */
gboolean auth_verify(const char *keys_file, const guint8 *token, const guint8 *signature,
                     gsize size);

/* Serves "sync:" on stdin and stdout. */
void sync_serve(void);
