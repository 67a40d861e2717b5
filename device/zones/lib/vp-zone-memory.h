/* This process's region, and the kinds of zones in it. */
#pragma once

#include "vp-zone-region.h"

/* NULL if there was no memory for it; zones then stay off. */
extern struct vp_zone_region *vp_zone_memory __attribute__((visibility("hidden")));

/* Makes the region. After a fork it replaces the parent's, and keeps the kinds and the switch. */
void vp_zone_memory_open(void);

/* Notes the switch for the child, which at first shares the page with its running parent. */
void vp_zone_memory_prepare_fork(void);

/* The kind's number, or 0 if there is no room for it. Takes no lock. */
uint32_t vp_zone_memory_kind(const char *name, unsigned options, uint64_t budget_ns);

static inline const char *vp_zone_memory_name(uint32_t kind)
{
    return vp_zone_memory->names + vp_zone_memory->kinds[kind].name_offset;
}
