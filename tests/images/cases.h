/* A case of images_test.py: one image at 0:0, queries at 0:1, and results at 0:2, for probe.comp. */
#ifndef SPRY_TESTS_IMAGES_CASES_H
#define SPRY_TESTS_IMAGES_CASES_H

#include "spry/image.h"

/* A file starts with this, and goes on with the module, the texels and the queries. */
typedef struct {
    uint32_t module_size, texels_size, queries_size, results_size, groups;
    uint32_t descriptor; /* a VkDescriptorType */
    uint32_t view;       /* a VkImageViewType */
    uint32_t format, features, bytes, block;
    uint32_t size[3], layers, samples, levels, swizzle[4];
    uint32_t magnify, minify, between_levels, address[3], border, compares, comparison, unnormalized;
    float lod_bias, min_lod, max_lod;
} Header;

typedef struct {
    Header header;
    void *module, *texels, *queries, *results;
} Case;

/* Runs each case, and writes PATH.NAME with its results and then its texels, unless `run` returns false. */
void run_cases(const char *name, int count, char **paths, bool (*run)(const Case *given));

/* Ends the program unless the condition holds. */
void insist(bool condition, const char *what);

#endif
