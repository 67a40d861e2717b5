/* The catches on this computer, grouped by their causes. Choosing one opens it. */
#pragma once

#include "vp-panel.h"
#include "vp-watching.h"

void vp_catch_dialog_show(VpPanel *panel, VpWatching *watching);
