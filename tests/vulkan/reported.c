/* The device's features and properties, by name. */
#include <stddef.h>

#include "harness.h"

#define MEMBER(Name, path, name, is_feature, extensions)                                                  \
    {name,       TYPE_OF_##Name, sizeof(Vk##Name), offsetof(Vk##Name, path), sizeof((Vk##Name *)0)->path, \
     is_feature, extensions},

const Member members[] = {
#include "members.inc"
};
const size_t member_count = LENGTH(members);

static const char *used_properties = "";

const void *value_of(const Member *member) {
    static union {
        VkBaseOutStructure base;
        char bytes[8192];
    } answer;
    EXPECT(member->struct_size <= sizeof answer);
    memset(&answer, 0, member->struct_size);
    answer.base.sType = member->type;
    if (member->type == TYPE_OF_PhysicalDeviceFeatures2)
        vkGetPhysicalDeviceFeatures2(physical_device, (void *)&answer);
    else if (member->type == TYPE_OF_PhysicalDeviceProperties2)
        vkGetPhysicalDeviceProperties2(physical_device, (void *)&answer);
    else if (member->is_feature)
        vkGetPhysicalDeviceFeatures2(physical_device, INFO(PhysicalDeviceFeatures2, &answer));
    else
        vkGetPhysicalDeviceProperties2(physical_device, INFO(PhysicalDeviceProperties2, &answer));
    return answer.bytes + member->offset;
}

static bool backs_one_of(const char *extensions) {
    char name[VK_MAX_EXTENSION_NAME_SIZE];
    for (int length; sscanf(extensions, "%255s%n", name, &length) == 1; extensions += length)
        if (has_word(current_test->backs, name))
            return true;
    return false;
}

const Member *find_member(const char *name) {
    for (const Member *member = members; member < members + member_count; member++)
        if (strcmp(member->name, name) == 0 && (!member->extensions || backs_one_of(member->extensions)))
            return member;
    return NULL;
}

const void *property(const char *name) {
    const Member *const member = find_member(name);
    if (!member || !has_word(current_test->backs, name))
        FAIL("the test does not back a property named %s", name);
    if (!has_word(used_properties, name))
        used_properties = text_of("%s %s", name, used_properties);
    return memcpy(zeros_of(member->size + sizeof(uint64_t)), value_of(member), member->size);
}

uint64_t number(const char *name) {
    return *(const uint64_t *)property(name);
}

uint32_t limit(const char *name, uint32_t most) {
    const uint64_t value = number(name);
    if (value > most && is_spry)
        FAIL("%s is %llu, and the test goes only to %u", name, (unsigned long long)value, most);
    return value > most ? most : (uint32_t)value;
}

void need(const char *name) {
    if (!number(name))
        skip(name);
}

void check_that_properties_were_used(void) {
    char name[VK_MAX_EXTENSION_NAME_SIZE];
    const char *rest = current_test->backs;
    for (int length; sscanf(rest, "%255s%n", name, &length) == 1; rest += length) {
        const Member *const member = find_member(name);
        if (member && !member->is_feature && !has_word(used_properties, name))
            FAIL("the test claims to back %s, and has not asked for it", name);
    }
}
