/* The locks that threads waited for, each with its waiters and holders. A row leads to the lock's
 * longest wait. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_LOCK_TABLE (vp_lock_table_get_type())
G_DECLARE_FINAL_TYPE(VpLockTable, vp_lock_table, VP, LOCK_TABLE, VpPanel)
