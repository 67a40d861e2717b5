#include "vp-rule-cache.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* 2 MiB for a module on the robot, 32 MiB on the host. */
    MAX_PAGES = sizeof(void *) == 4 ? 8 * 1024 : 128 * 1024,
    MAX_RULES = 4 * 1024,
    FIRST_RULES = 32,
};

void vp_rule_cache_init(struct vp_rule_cache *cache, size_t size, unsigned shift,
                        unsigned word_size)
{
    *cache = (struct vp_rule_cache){
        .shift = shift,
        .word_size = word_size,
        .page_count = (size >> shift) / VP_RULE_CACHE_PAGE + 1,
    };
}

void vp_rule_cache_clear(struct vp_rule_cache *cache)
{
    for (size_t i = 0; cache->pages && i < cache->page_count; i++)
        free(cache->pages[i]);
    free(cache->pages);
    free(cache->rules);
    free(cache->numbers);
    *cache = (struct vp_rule_cache){
        .shift = cache->shift, .word_size = cache->word_size, .page_count = cache->page_count};
}

/* Where the rule's number is, or belongs. */
static uint16_t *find_number(const struct vp_rule_cache *cache, const struct vp_rule *rule)
{
    _Static_assert(sizeof *rule == 8 + 4 * (1 + VP_RULE_MAX_PLACES), "a rule has no padding");
    uint32_t words[sizeof *rule / sizeof(uint32_t)];
    memcpy(words, rule, sizeof words);
    uint32_t hash = 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        hash = (hash + words[i]) * 0x9e3779b1U;

    size_t mask = 2 * cache->rule_capacity - 1;
    for (size_t i = hash >> 16;; i++) {
        uint16_t *number = &cache->numbers[i & mask];
        if (!*number || vp_rule_equal(&cache->rules[*number - 1].rule, rule))
            return number;
    }
}

static bool grow_rules(struct vp_rule_cache *cache)
{
    size_t capacity = cache->rule_capacity ? 2 * cache->rule_capacity : FIRST_RULES;
    struct vp_cached_rule *rules = realloc(cache->rules, capacity * sizeof *rules);
    if (!rules)
        return false;
    cache->rules = rules;
    uint16_t *numbers = calloc(2 * capacity, sizeof *numbers);
    if (!numbers)
        return false;
    free(cache->numbers);
    cache->numbers = numbers;
    cache->rule_capacity = capacity;
    for (size_t i = 0; i < cache->rule_count; i++)
        *find_number(cache, &rules[i].rule) = i + 1;
    return true;
}

static struct vp_cached_rule digest(const struct vp_rule_cache *cache, const struct vp_rule *rule)
{
    int word_size = (int)cache->word_size;
    struct vp_cached_rule cached = {
        .rule = *rule,
        .plain = rule->kind == VP_RULE_FRAME &&
                 !(rule->flags & (VP_RULE_GUESS | VP_RULE_INDIRECT | VP_RULE_SWITCHES)) &&
                 rule->cfa_reg < VP_RULE_RETURN && rule->return_address.kind == VP_PLACE_AT_CFA,
        .thumb = rule->flags & VP_RULE_THUMB,
    };
    for (size_t i = 0; cached.plain && i < rule->place_count; i++) {
        struct vp_place place = rule->places[i];
        cached.plain = place.kind == VP_PLACE_AT_CFA && place.reg < VP_RULE_RETURN &&
                       place.offset <= -word_size && place.offset >= -UINT16_MAX;
        cached.restores |= 1U << place.reg % VP_RULE_RETURN;
        if (cached.depth < -place.offset)
            cached.depth = (uint16_t)-place.offset;
    }
    return cached;
}

static uint16_t intern(struct vp_rule_cache *cache, const struct vp_rule *rule)
{
    /* A function's parts come one after the other. */
    if (cache->last_number && vp_rule_equal(&cache->rules[cache->last_number - 1].rule, rule))
        return cache->last_number;
    if (cache->rule_count == cache->rule_capacity && !grow_rules(cache))
        return 0;
    uint16_t *number = find_number(cache, rule);
    if (!*number) {
        cache->rules[cache->rule_count++] = digest(cache, rule);
        *number = cache->rule_count;
    }
    return cache->last_number = *number;
}

static uint16_t *make_page(struct vp_rule_cache *cache, size_t page)
{
    if (!cache->pages)
        cache->pages = calloc(cache->page_count, sizeof *cache->pages);
    if (!cache->pages || page >= cache->page_count)
        return NULL;
    if (!cache->pages[page]) {
        cache->pages[page] = calloc(VP_RULE_CACHE_PAGE, sizeof(uint16_t));
        cache->pages_used++;
    }
    return cache->pages[page];
}

void vp_rule_cache_put(struct vp_rule_cache *cache, size_t file_offset, size_t size,
                       const struct vp_rule *rule, unsigned marks)
{
    if (cache->pages_used >= MAX_PAGES || cache->rule_count >= MAX_RULES)
        vp_rule_cache_clear(cache);
    uint16_t number = intern(cache, rule);
    size_t last = (file_offset + size - 1) >> cache->shift;
    uint16_t *page = NULL;
    for (size_t slot = file_offset >> cache->shift; number && slot <= last; slot++) {
        if (!page || slot % VP_RULE_CACHE_PAGE == 0)
            page = make_page(cache, slot / VP_RULE_CACHE_PAGE);
        if (!page)
            return;
        uint16_t *entry = &page[slot % VP_RULE_CACHE_PAGE];
        if (!(*entry & VP_RULE_MARK_FINAL))
            *entry = (*entry & VP_RULE_MARK_CALL) | marks | number;
    }
}
