#include "vp-recording-picker.h"

void vp_recording_picker_fill(VpPicker *picker, VpWorkbench *workbench, VpRecording *chosen,
                              VpRecording *left_out)
{
    GListModel *recordings = vp_workbench_get_recordings(workbench);
    GArray *choices = vp_choices_new();
    g_autofree char *chosen_value = NULL;
    for (guint i = 0; i < g_list_model_get_n_items(recordings); i++) {
        g_autoptr(VpRecording) recording = g_list_model_get_item(recordings, i);
        g_autofree char *value = g_strdup_printf("%u", i);
        g_autofree char *summary = vp_recording_summarize(recording);
        if (recording != left_out)
            vp_choices_add(choices, value, vp_recording_get_title(recording), summary,
                           !left_out && !vp_recording_is_busy(recording));
        if (recording == chosen && !chosen_value)
            chosen_value = g_steal_pointer(&value);
    }
    vp_picker_set_choices(picker, choices, chosen_value);
}

VpRecording *vp_recording_picker_find(VpWorkbench *workbench, const char *value)
{
    g_autoptr(VpRecording) recording = g_list_model_get_item(vp_workbench_get_recordings(workbench),
                                                             g_ascii_strtoull(value, NULL, 10));
    return recording;
}
