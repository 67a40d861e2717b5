/* Rules by file offset: two bytes for each place where an instruction may start, in pages made on
 * demand. Its memory is bounded; when full it starts afresh. */
#pragma once

#include "vp-rule.h"

#include <stddef.h>

enum vp_rule_mark {
    /* Every source has been asked. */
    VP_RULE_MARK_FINAL = 1 << 14,
    /* A call instruction ends here. */
    VP_RULE_MARK_CALL = 1 << 15,
};

enum {
    VP_RULE_CACHE_PAGE = 128,
    VP_RULE_CACHE_NUMBER = VP_RULE_MARK_FINAL - 1,
};

struct vp_cached_rule {
    struct vp_rule rule;
    uint32_t restores; /* a bit for the register of each place */
    uint16_t depth;    /* of the lowest place below the CFA */
    bool plain;        /* no guess, and all that it restores lies below the CFA */
    bool thumb;
};

struct vp_rule_cache {
    unsigned shift; /* log2 of the instructions' alignment */
    unsigned word_size;
    size_t page_count;
    size_t pages_used;
    uint16_t **pages;             /* of entries: marks and a rule's number, or 0 */
    struct vp_cached_rule *rules; /* number n is rules[n - 1] */
    uint16_t *numbers;            /* a hash table of twice the capacity */
    size_t rule_count;
    size_t rule_capacity;
    uint16_t last_number; /* or 0 */
};

/* For offsets below `size`. Allocates nothing yet. */
void vp_rule_cache_init(struct vp_rule_cache *cache, size_t size, unsigned shift,
                        unsigned word_size);
/* Frees all rules; the cache stays usable. */
void vp_rule_cache_clear(struct vp_rule_cache *cache);

/* Sets the rule of `size` bytes, except where one is final. Does nothing if memory runs out. */
void vp_rule_cache_put(struct vp_rule_cache *cache, size_t file_offset, size_t size,
                       const struct vp_rule *rule, unsigned marks);

/* NULL or a pointer to 0 where there is no rule. Valid until the next change. */
static inline uint16_t *vp_rule_cache_entry(const struct vp_rule_cache *cache, size_t file_offset)
{
    size_t slot = file_offset >> cache->shift;
    size_t page = slot / VP_RULE_CACHE_PAGE;
    if (!cache->pages || page >= cache->page_count || !cache->pages[page])
        return NULL;
    return &cache->pages[page][slot % VP_RULE_CACHE_PAGE];
}

static inline const struct vp_cached_rule *vp_rule_cache_rule(const struct vp_rule_cache *cache,
                                                              uint16_t entry)
{
    return &cache->rules[(entry & VP_RULE_CACHE_NUMBER) - 1];
}

/* Notes that a call ends at the offset, if that call has a rule. */
static inline void vp_rule_cache_mark_return(struct vp_rule_cache *cache, size_t file_offset)
{
    uint16_t *entry = vp_rule_cache_entry(cache, file_offset - 1);
    if (entry && *entry)
        *entry |= VP_RULE_MARK_CALL;
}

/* The rule at a return address that is known to follow a call in that mode, or NULL. */
static inline const struct vp_cached_rule *
vp_rule_cache_known_return(const struct vp_rule_cache *cache, size_t file_offset, bool thumb)
{
    const uint16_t *entry = vp_rule_cache_entry(cache, file_offset - 1);
    if (!entry || !(*entry & VP_RULE_MARK_CALL))
        return NULL;
    const struct vp_cached_rule *rule = vp_rule_cache_rule(cache, *entry);
    return rule->thumb == thumb ? rule : NULL;
}
