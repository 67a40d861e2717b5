/* Copies the schema from standard input, and adds the keys of the record options at its mark. */
#include "vp-option-table.h"

#include <stdio.h>
#include <string.h>

static void print_key(const struct vp_option *option)
{
    const struct vp_option_setting *setting = &option->setting;
    printf("<key name='%s' ", setting->key);
    if (setting->step)
        printf("type='u'><range min='%u' max='%u'/><default>%s", setting->least, setting->most,
               setting->initial ?: option->usual ?: "0");
    else if (option->kind == VP_IS_LIST)
        printf("type='s'><default>''");
    else
        printf("type='b'><default>%s", setting->initial ?: "false");
    printf("</default></key>\n");
}

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        fputs(line, stdout);
        VP_EACH_OPTION (option)
            if (option->setting.key && strstr(line, "vp-option-table.def"))
                print_key(option);
    }
    return fflush(stdout) != 0;
}
