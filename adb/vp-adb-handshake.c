#include "vp-adb-handshake.h"

#include "vp-adb-key.h"
#include "vp-adb-message.h"
#include "vp-error.h"

enum {
    AUTH_SIGNATURE = 2,
    AUTH_PUBLIC_KEY = 3,
    OLDEST_MAX_PAYLOAD = 4096,
};

typedef struct {
    VpStream *wire;
    const VpAdbAuth *auth;
    GPtrArray *keys; /* loaded at the first challenge */
    guint keys_tried;
    gboolean awaiting_approval;
    gint64 callers_deadline;
    gint64 deadline;
    GCancellable *cancellable;
} Handshake;

static gboolean send_message(Handshake *self, guint32 command, guint32 arg0, guint32 arg1,
                             const void *payload, gsize size, GError **error)
{
    g_autoptr(GBytes) message = vp_adb_message_encode(command, arg0, arg1, payload, size);
    return vp_stream_write(self->wire, g_bytes_get_data(message, NULL), g_bytes_get_size(message),
                           self->deadline, self->cancellable, error);
}

static gboolean load_keys(Handshake *self, GError **error)
{
    g_autofree char *users = g_build_filename(g_get_home_dir(), ".android", "adbkey", NULL);
    const char *paths[] = {users, self->auth->own_key_file};
    self->keys = g_ptr_array_new_with_free_func((GDestroyNotify)vp_adb_key_free);
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++) {
        VpAdbKey *key = vp_adb_key_load(paths[i]);
        if (key)
            g_ptr_array_add(self->keys, key);
    }
    if (self->keys->len > 0)
        return TRUE;
    VpAdbKey *key = vp_adb_key_create(self->auth->own_key_file, error);
    if (key)
        g_ptr_array_add(self->keys, key);
    return key != NULL;
}

static gboolean ask_for_approval(Handshake *self, GError **error)
{
    g_autofree char *line = vp_adb_key_format_public(self->keys->pdata[0]);
    if (!send_message(self, VP_ADB_AUTH, AUTH_PUBLIC_KEY, 0, line, strlen(line) + 1, error))
        return FALSE;
    self->awaiting_approval = TRUE;
    self->deadline = vp_deadline_within(self->callers_deadline, VP_ADB_APPROVAL_TIMEOUT_S);
    if (self->auth->awaiting_approval)
        self->auth->awaiting_approval(self->auth->user_data);
    return TRUE;
}

/* Each challenge after the first means that the key before was refused. */
static gboolean answer_challenge(Handshake *self, GBytes *token, GError **error)
{
    if (self->awaiting_approval)
        return TRUE;
    if (!self->keys && !load_keys(self, error))
        return FALSE;
    self->deadline = vp_deadline_within(self->callers_deadline, VP_ADB_GREETING_TIMEOUT_S);
    g_debug("The device asks for a key, having refused %u of our %u", self->keys_tried,
            self->keys->len);
    if (self->keys_tried == self->keys->len)
        return ask_for_approval(self, error);
    g_autoptr(GBytes) signature =
        vp_adb_key_sign(self->keys->pdata[self->keys_tried++], token, error);
    return signature &&
           send_message(self, VP_ADB_AUTH, AUTH_SIGNATURE, 0, g_bytes_get_data(signature, NULL),
                        g_bytes_get_size(signature), error);
}

gboolean vp_adb_features_have_shell_v2(const char *features)
{
    g_auto(GStrv) names = g_strsplit_set(features, ",;", -1);
    return g_strv_contains((const char *const *)names, "shell_v2");
}

static gboolean read_terms(const VpAdbMessage *greeting, VpAdbTerms *terms, GError **error)
{
    if (greeting->arg1 < OLDEST_MAX_PAYLOAD)
        return vp_fail(error, G_IO_ERROR_INVALID_DATA, "The device takes messages of only %u bytes",
                       greeting->arg1);
    g_autofree char *banner =
        g_strndup(g_bytes_get_data(greeting->payload, NULL), g_bytes_get_size(greeting->payload));
    g_debug("The device has protocol %#x and messages of %u bytes: %s", greeting->arg0,
            greeting->arg1, banner ?: "");
    const char *features = banner ? strstr(banner, "features=") : NULL;
    terms->has_shell_v2 = features && vp_adb_features_have_shell_v2(strchr(features, '=') + 1);
    terms->has_checksums = greeting->arg0 < VP_ADB_VERSION_WITHOUT_CHECKSUMS;
    terms->max_payload = MIN(greeting->arg1, VP_ADB_MAX_PAYLOAD);
    return TRUE;
}

static gboolean converse(Handshake *self, VpAdbTerms *terms, GError **error)
{
    /* Old devices overwrite the banner's last byte, so it has to be a NUL. */
    static const char banner[] = "host::";
    if (!send_message(self, VP_ADB_CNXN, VP_ADB_VERSION_WITHOUT_CHECKSUMS, VP_ADB_MAX_PAYLOAD,
                      banner, sizeof banner, error))
        return FALSE;

    /* Other messages are skipped: on USB they are left over from the connection before. */
    while (vp_deadline_check(self->deadline, self->cancellable, error)) {
        g_auto(VpAdbMessage) message = {0};
        if (!vp_adb_message_read(self->wire, &message, self->deadline, self->cancellable, error))
            return FALSE;
        if (message.command == VP_ADB_CNXN)
            return read_terms(&message, terms, error);
        if (message.command == VP_ADB_AUTH && !answer_challenge(self, message.payload, error))
            return FALSE;
        if (message.command == VP_ADB_STLS)
            return vp_fail(error, G_IO_ERROR_NOT_SUPPORTED,
                           "The device wants TLS. Pair it with an adb server and use that");
    }
    return FALSE;
}

gboolean vp_adb_handshake(VpStream *wire, const VpAdbAuth *auth, VpAdbTerms *terms,
                          double silence_s, gint64 deadline, GCancellable *cancellable,
                          GError **error)
{
    Handshake self = {
        .wire = wire,
        .auth = auth,
        .callers_deadline = deadline,
        .deadline = vp_deadline_within(deadline, silence_s),
        .cancellable = cancellable,
    };
    g_autoptr(GError) failure = NULL;
    gboolean agreed = converse(&self, terms, &failure);
    g_clear_pointer(&self.keys, g_ptr_array_unref);
    if (agreed)
        return TRUE;
    if (self.awaiting_approval && !g_cancellable_is_cancelled(cancellable))
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                            "The device did not approve this computer's ADB key. Connect again and "
                            "accept the key on the device");
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}
