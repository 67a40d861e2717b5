/* The actions that change a workbench's filter:
 *
 *   focus-function  focus-binary  hide-function  hide-binary   of the selected function
 *   hide-inlined  collapse-recursion                           toggles
 *   remove (us)                                                a VpFilterPart's kind and name
 *   clear */
#pragma once

#include "vp-workbench.h"

GActionGroup *vp_filter_actions_new(VpWorkbench *workbench);
