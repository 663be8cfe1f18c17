/* A world's memory, which is sparse: pages of bytes, found by their site. */
#include "interp/world.h"

enum { PAGE_BYTES = 64, FEWEST_ENTRIES = 64 };

typedef struct {
    Site site;
    uint64_t present; /* a bit for each byte */
    uint8_t bytes[PAGE_BYTES];
    uint8_t undefined[PAGE_BYTES];
} Page;

static Site **find_entry(const SiteTable *table, Site site) {
    uint64_t index = hash_site(site);
    while (table->entries[index &= table->capacity - 1] && !same_site(*table->entries[index], site))
        index++;
    return &table->entries[index];
}

static void grow(Context *context, SiteTable *table) {
    const SiteTable old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : FEWEST_ENTRIES;
    table->entries = NEW_ARRAY(context, Site *, table->capacity);
    for (uint32_t index = 0; index < old.capacity; index++)
        if (old.entries[index])
            *find_entry(table, *old.entries[index]) = old.entries[index];
}

void *find_record(Context *context, SiteTable *table, Site site, size_t size) {
    if (!size)
        return table->count ? *find_entry(table, site) : NULL;
    if (2 * table->count >= table->capacity)
        grow(context, table);
    Site **const entry = find_entry(table, site);
    if (!*entry) {
        *entry = allocate_zeroed(context, size);
        **entry = site;
        table->count++;
    }
    return *entry;
}

static Site page_start(Site site, uint32_t byte) {
    site.offset = (site.offset + byte) / PAGE_BYTES * PAGE_BYTES;
    return site;
}

/* Visits each byte of a scalar, with its `place` in its `page`. A `record_size` of 0 adds no pages. */
#define FOR_EACH_BYTE(page, context, table, site, size, record_size)                          \
    for (uint32_t byte = 0, place = (uint32_t)((site).offset % PAGE_BYTES);                   \
         byte < (size) &&                                                                     \
         ((byte && place) ||                                                                  \
          ((page) = find_record(context, table, page_start(site, byte), record_size), true)); \
         byte++, place = (place + 1) % PAGE_BYTES)

uint64_t read_input(Inputs *inputs, const Scalar *scalar) {
    uint64_t bits = 0, choice = 0;
    bool is_chosen = false;
    Page *page = NULL;
    FOR_EACH_BYTE(page, inputs->context, &inputs->pages, scalar->site, scalar->size, sizeof(Page)) {
        if (!(page->present >> place & 1)) {
            if (!is_chosen) {
                choice = inputs->choose(inputs->chooser, scalar);
                PUSH(inputs->context, inputs->chosen, *scalar);
                is_chosen = true;
            }
            page->bytes[place] = (uint8_t)(choice >> 8 * byte);
            page->present |= UINT64_C(1) << place;
        }
        bits |= (uint64_t)page->bytes[place] << 8 * byte;
    }
    return bits;
}

uint64_t read_launch_input(Inputs *inputs, LaunchInput input, uint32_t axis) {
    const bool is_float = input == LAUNCH_QUAD_STEP || input == LAUNCH_CONTRAST;
    return read_input(inputs, &(Scalar){{SPACE_LAUNCH, input, axis, 0},
                                        sizeof(uint32_t),
                                        is_float ? HOLDS_FLOAT : HOLDS_INTEGER,
                                        .is_setting = input != LAUNCH_IMAGES});
}

Content read_site(World *world, const Scalar *scalar) {
    Content content = {0};
    uint64_t unwritten = 0;
    const Page *page = NULL;
    FOR_EACH_BYTE(page, NULL, &world->pages, scalar->site, scalar->size, 0) {
        if (page && page->present >> place & 1) {
            content.bits |= (uint64_t)page->bytes[place] << 8 * byte;
            content.undefined |= (uint64_t)page->undefined[place] << 8 * byte;
        } else {
            unwritten |= (uint64_t)UINT8_MAX << 8 * byte;
        }
    }
    if (unwritten && scalar->site.space < SPACE_OUTPUT)
        content.bits |= read_input(world->inputs, scalar) & unwritten;
    else if (scalar->site.space != SPACE_EFFECT)
        content.undefined |= unwritten;
    return content;
}

void write_site(World *world, const Scalar *scalar, Content content) {
    Context *const context = world->context;
    bool is_new = false;
    Page *page = NULL;
    FOR_EACH_BYTE(page, context, &world->pages, scalar->site, scalar->size, sizeof(Page)) {
        is_new |= !(page->present >> place & 1);
        page->present |= UINT64_C(1) << place;
        page->bytes[place] = (uint8_t)(content.bits >> 8 * byte);
        page->undefined[place] = (uint8_t)(content.undefined >> 8 * byte);
    }
    if (is_new)
        PUSH(context, world->outputs, *scalar);
}

bool is_written(World *world, const Scalar *scalar) {
    const Page *page = NULL;
    FOR_EACH_BYTE(page, NULL, &world->pages, scalar->site, scalar->size, 0)
    if (!page || !(page->present >> place & 1))
        return false;
    return true;
}

/* ---- Races ---- */

enum { SEVERAL_WRITERS = UINT16_MAX, BARRIER_SHIFT = 8 };

/* The stores to a page between two barriers. */
typedef struct {
    Site site;
    uint64_t disputed;            /* a bit for each byte that was given different values */
    uint16_t writers[PAGE_BYTES]; /* 0, 1 + the invocation, or SEVERAL_WRITERS */
    uint8_t bytes[PAGE_BYTES];
} Stores;

void note_store(World *world, Site site, uint32_t size, uint32_t invocation, uint64_t bits) {
    site.space |= world->barriers << BARRIER_SHIFT;
    Stores *page = NULL;
    FOR_EACH_BYTE(page, world->inputs->context, world->races, site, size, sizeof(Stores)) {
        const uint16_t writer = page->writers[place];
        const uint8_t value = (uint8_t)(bits >> 8 * byte);
        page->disputed |= (uint64_t)(writer && page->bytes[place] != value) << place;
        page->writers[place] =
            writer && writer != invocation + 1 ? SEVERAL_WRITERS : (uint16_t)(invocation + 1);
        page->bytes[place] = value;
    }
}

bool is_race(World *world, Site site, uint32_t size, uint32_t invocation, bool is_store) {
    site.space |= world->barriers << BARRIER_SHIFT;
    const Stores *page = NULL;
    FOR_EACH_BYTE(page, NULL, world->races, site, size, 0) {
        const uint16_t writer = page ? page->writers[place] : 0;
        if (is_store ? writer == SEVERAL_WRITERS && page->disputed >> place & 1
                     : writer && writer != invocation + 1)
            return true;
    }
    return false;
}
