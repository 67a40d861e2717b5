#include "vp-worth.h"

#include "vp-codec.h"
#include "vp-import.h"
#include "vp-vprof-file.h"

gboolean vp_notice_is_failure(const VpNotice *notice)
{
    return notice->level >= VP_NOTICE_ERROR || g_str_equal(notice->code, "cut-short") ||
           g_str_equal(notice->code, "command-status");
}

static VpWorth worth_of(gboolean has_data, gboolean failed)
{
    return !has_data ? VP_WORTH_EMPTY : failed ? VP_WORTH_FAILED : VP_WORTH_GOOD;
}

VpWorth vp_worth_of_profile(const VpProfile *profile)
{
    gboolean has_data = profile->zones.len || profile->blocks.len, failed = FALSE;
    for (guint32 i = 0; i < profile->samples.len && !has_data; i++)
        has_data = profile->samples.at[i].count > 0;
    for (guint32 i = 0; i < profile->notices.len; i++)
        failed |= vp_notice_is_failure(&profile->notices.at[i]);
    return worth_of(has_data, failed);
}

static gboolean tells_of_failure(struct vp_chunk notice)
{
    VP_AUTO_CODEC codec = {notice};
    struct vp_entry entry;
    return vp_codec_read(&codec, &entry) && vp_notice_is_failure(&entry.notice);
}

VpWorth vp_worth_of_file(const char *path)
{
    g_autoptr(GBytes) content =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? vp_import_load(path, NULL, NULL) : NULL;
    if (!content || !vp_vprof_recognise(content))
        return content && !g_bytes_get_size(content) ? VP_WORTH_EMPTY : VP_WORTH_GOOD;
    struct vp_reader stream = vp_vprof_reader_of(content);
    gboolean has_data = FALSE, ended = FALSE, failed = FALSE;
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);) {
        has_data |= chunk.type == VP_CHUNK_SAMPLES || chunk.type == VP_CHUNK_ZONES;
        ended |= chunk.type == VP_CHUNK_END;
        failed |= chunk.type == VP_CHUNK_NOTICE && tells_of_failure(chunk);
    }
    return worth_of(has_data, failed || !ended);
}
