/* A command buffer is a row of records, each of which starts with the function that carries it out.
 *
 * What is bound matters only while recording: a dispatch's record has all that it needs. The queue runs one
 * command after another, so a barrier leaves no record. */
#ifndef SPRY_VULKAN_COMMANDS_H
#define SPRY_VULKAN_COMMANDS_H

#include "vulkan/descriptors.h"

/* Runs on the queue's thread. False loses the device. */
typedef bool Perform(VkDevice device, const void *record);

typedef struct {
    Perform *perform;
    uint32_t size;    /* of the whole record */
    bool is_transfer; /* for the profile */
} Command;

struct VkCommandPool_T {
    Object object;
    VkDevice device;
    VkAllocationCallbacks allocator;
    VkCommandBuffer buffers;
};

typedef struct {
    VkPipeline pipeline;
    const Descriptor *sets[MOST_SETS];
    uint32_t dynamic_offsets[MOST_SETS][2 * MOST_DYNAMIC_BUFFERS];
    Descriptor pushed[MOST_PUSHED_DESCRIPTORS];
    uint8_t push_constants[MOST_PUSHED_BYTES];
} Bound;

struct VkCommandBuffer_T {
    Object object;
    VkCommandPool pool;
    VkCommandBuffer next, *link; /* in the pool */
    VkResult result;             /* of recording so far */
    uint8_t *records;
    size_t size, capacity;
    Bound bound;
};

/* Adds a record that starts with a Command, for the caller to fill in the rest before it adds another. NULL
 * if recording has failed. */
void *record(VkCommandBuffer commands, Perform *perform, size_t size);
void *record_transfer(VkCommandBuffer commands, Perform *perform, size_t size);

/* Carries out all records. False if one has lost the device. */
bool perform_commands(VkCommandBuffer commands);

/* Says so, and returns the error. */
VkResult cannot_draw(VkDevice device, const char *command);

/* The same, and fails the recording. */
void refuse_drawing(VkCommandBuffer commands, const char *command);

#endif
