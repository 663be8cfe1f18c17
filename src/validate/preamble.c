/* What a module starts with: capabilities, extensions, the memory model, sources and names. */
#include "validate/scan.h"

/* ---- Capabilities, extensions and versions ---- */

static void add_capability(Scan *scan, uint32_t capability) {
    const Entry *const entry = entry_with_value(GROUP_CAPABILITY, capability);
    if (!entry || capability >= CAPABILITY_LIMIT || has_capability(scan, capability))
        return;
    scan->capabilities[capability / 64] |= (uint64_t)1 << capability % 64;
    const EntryNeeds needs = entry_needs(entry);
    for (uint32_t index = 0; index < needs.capability_count; index++)
        add_capability(scan, needs.capabilities[index]);
}

static void add_extension(Scan *scan, const char *name) {
    const uint32_t extension = extension_named(name);
    if (extension == UNKNOWN_EXTENSION)
        scan->unknown_extension = name;
    else
        scan->extensions[extension] = true;
}

void read_features(Scan *scan) {
    const Words *const words = &scan->binary->words;
    for (uint32_t position = SPIRV_HEADER_WORDS; position < words->count;) {
        const uint32_t *const instruction = &words->items[position];
        const uint32_t size = encoded_size(instruction);
        if (size < 2 || size > words->count - position)
            break;
        if (encoded_opcode(instruction) == OpCapability)
            add_capability(scan, instruction[1]);
        else if (encoded_opcode(instruction) == OpExtension)
            add_extension(scan, unpack_string(scan->context, &instruction[1], size - 1));
        else if (encoded_opcode(instruction) != OpConditionalCapabilityINTEL)
            break;
        position += size;
    }
    scan->is_shader = has_capability(scan, CapabilityShader);
}

void need_capability(Scan *scan, uint32_t capability) {
    REQUIRE(has_capability(scan, capability), "it needs the capability %s",
            enumerant_name(GROUP_CAPABILITY, capability));
}

static bool has_any_capability(const Scan *scan, const EntryNeeds *needs) {
    for (uint32_t index = 0; index < needs->capability_count; index++)
        if (has_capability(scan, needs->capabilities[index]))
            return true;
    return false;
}

static bool has_any_extension(const Scan *scan, const EntryNeeds *needs) {
    for (uint32_t index = 0; index < needs->extension_count; index++)
        if (scan->extensions[needs->extensions[index]])
            return true;
    return false;
}

/* Where the grammar names a capability that the specifications do not ask for. */
static bool is_exempt(const Scan *scan, uint32_t group, const Entry *entry, const EntryNeeds *needs) {
    switch (group) {
    case GROUP_CAPABILITY: return true;
    case GROUP_BUILT_IN: /* these come with every gl_PerVertex, used or not */
        return entry->value == BuiltInPointSize || entry->value == BuiltInClipDistance ||
               entry->value == BuiltInCullDistance;
    case GROUP_GROUP_OPERATION: return declares_extension(scan, "SPV_AMD_shader_ballot");
    case OPCODE_GROUP: return needs->capabilities[0] == CapabilityGroups && has_any_extension(scan, needs);
    default: return false;
    }
}

void require_needs(Scan *scan, uint32_t group, const Entry *entry) {
    const EntryNeeds needs = entry_needs(entry);
    if (needs.capability_count && !has_any_capability(scan, &needs) && !is_exempt(scan, group, entry, &needs))
        reject_module(scan, "%s needs the capability %s%s", entry_name(entry),
                      enumerant_name(GROUP_CAPABILITY, needs.capabilities[0]),
                      needs.capability_count > 1 ? ", or another that enables it" : "");
    REQUIRE(scan->version <= needs.last_version, "%s is not in SPIR-V after 1.%u", entry_name(entry),
            needs.last_version);
    if (scan->version >= needs.first_version || has_any_extension(scan, &needs))
        return;
    /* An instruction's capability has been held to its own version or extension. */
    if (group == OPCODE_GROUP && needs.capability_count && entry->value != OpTerminateInvocation)
        return;
    if (needs.first_version != ANY_NUMBER)
        reject_module(scan, "%s needs SPIR-V 1.%u%s%s", entry_name(entry), needs.first_version,
                      needs.extension_count ? " or the extension " : "",
                      needs.extension_count ? extension_name(needs.extensions[0]) : "");
    REQUIRE(!needs.extension_count, "%s needs the extension %s", entry_name(entry),
            extension_name(needs.extensions[0]));
    if (group == GROUP_CAPABILITY) /* so the generator knows only its number */
        reject_unknown(scan, group_name(group), entry->value);
}

/* The first release of OpenCL that has a capability without an extension; 0 for none. */
static uint32_t opencl_release_of(const Scan *scan, uint32_t capability) {
    if (capability == CapabilityInt64)
        return scan->options.environment.client == CLIENT_OPENCL ? 12 : 0;
    if (IS_AMONG(capability, CapabilityAddresses, CapabilityFloat16, CapabilityFloat16Buffer,
                 CapabilityFloat64, CapabilityImageBasic, CapabilityInt8, CapabilityInt16, CapabilityKernel,
                 CapabilityLinkage, CapabilityVector16))
        return 12;
    if (IS_AMONG(capability, CapabilityImage1D, CapabilityImageBuffer, CapabilityLiteralSampler,
                 CapabilitySampled1D, CapabilitySampledBuffer))
        return has_capability(scan, CapabilityImageBasic) ? 12 : 0;
    if (IS_AMONG(capability, CapabilityDeviceEnqueue, CapabilityGenericPointer, CapabilityGroups,
                 CapabilityImageReadWrite, CapabilityPipes))
        return 20;
    return IS_AMONG(capability, CapabilityPipeStorage, CapabilitySubgroupDispatch) ? 22 : 0;
}

/* Of the rest, Vulkan has what its version of SPIR-V has. */
static bool is_foreign_to_vulkan(uint32_t capability) {
    return IS_AMONG(capability, CapabilityAddresses, CapabilityAtomicStorage, CapabilityGenericPointer,
                    CapabilityGroups, CapabilityImageRect, CapabilityKernel, CapabilityLinkage,
                    CapabilitySampledRect);
}

static void check_capability(Scan *scan) {
    const uint32_t capability = scan->operands[0];
    const Entry *const entry = entry_with_value(GROUP_CAPABILITY, capability);
    const EntryNeeds needs = entry_needs(entry);
    if (!has_any_extension(scan, &needs)) {
        REQUIRE(!scan->is_vulkan || !is_foreign_to_vulkan(capability),
                "Vulkan does not have this capability");
        REQUIRE(!scan->is_vulkan || !has_capability(scan, CapabilityKernel),
                "Vulkan does not have the capability Kernel, which the module declares or implies");
        const uint32_t release = scan->is_opencl ? opencl_release_of(scan, capability) : 0;
        REQUIRE(!scan->is_opencl || (release && release <= scan->options.environment.release),
                "this version or profile of OpenCL does not have the capability");
    }
    if (capability == CapabilityCooperativeMatrixKHR && scan->is_shader)
        need_capability(scan, CapabilityVulkanMemoryModel);
    /* These change the form of a module, or of its types. */
    if (IS_AMONG(capability, CapabilityFunctionVariantsINTEL, CapabilityGraphARM,
                 CapabilityLongCompositesINTEL, CapabilityMaskedGatherScatterINTEL,
                 CapabilitySpecConditionalINTEL))
        stop_checking(scan, "Spry has no rules for the capability %s", entry_name(entry));
}

static void check_extension(Scan *scan) {
    static const struct {
        const char *name;
        uint32_t version;
    } demanding[] = {{"SPV_KHR_vulkan_memory_model", 3},
                     {"SPV_KHR_workgroup_memory_explicit_layout", 4},
                     {"SPV_EXT_mesh_shader", 4},
                     {"SPV_EXT_shader_invocation_reorder", 4},
                     {"SPV_NV_shader_invocation_reorder", 4},
                     {"SPV_NV_cluster_acceleration_structure", 4},
                     {"SPV_NV_linear_swept_spheres", 4},
                     {"SPV_QCOM_cooperative_matrix_conversion", 3},
                     {"SPV_QCOM_image_processing", 4},
                     {"SPV_QCOM_image_processing2", 4}};
    const char *const name = unpack_string(scan->context, scan->operands, scan->count);
    for (size_t index = 0; index < COUNT_OF(demanding); index++)
        REQUIRE(scan->version >= demanding[index].version || strcmp(name, demanding[index].name) != 0,
                "the extension needs SPIR-V 1.%u", demanding[index].version);
}

void require_within(Scan *scan, Limit limit, uint32_t count) {
    static const struct {
        uint32_t usual;
        const char *subject;
    } limits[LIMIT_COUNT] = {[LIMIT_STRUCT_MEMBERS] = {16383, "the number of members"},
                             [LIMIT_STRUCT_DEPTH] = {255, "the nesting of structs"},
                             [LIMIT_LOCAL_VARIABLES] = {524287, "the number of local variables"},
                             [LIMIT_GLOBAL_VARIABLES] = {65535, "the number of global variables"},
                             [LIMIT_SWITCH_BRANCHES] = {16383, "the number of cases"},
                             [LIMIT_FUNCTION_ARGUMENTS] = {255, "the number of parameters"},
                             [LIMIT_NESTING] = {1023, "the nesting of control flow"},
                             [LIMIT_CHAIN_INDICES] = {255, "the number of indices"},
                             [LIMIT_ID_BOUND] = {LARGEST_ID_BOUND, "the id bound"}};
    const uint32_t most =
        scan->options.given_limits >> limit & 1 ? scan->options.limits[limit] : limits[limit].usual;
    REQUIRE(count <= most, "%s, %u, is over the limit of %u", limits[limit].subject, count, most);
}

/* ---- The rest ---- */

static void check_memory_model(Scan *scan) {
    const uint32_t addressing = scan->addressing = scan->operands[0];
    const uint32_t model = scan->memory_model = scan->operands[1];
    const bool is_physical =
        addressing == AddressingModelPhysical32 || addressing == AddressingModelPhysical64;
    scan->has_logical_pointers = !is_physical && !relaxes(scan, RELAX_LOGICAL_POINTER);
    scan->place = IN_ADDRESSING_MODE;
    REQUIRE(model == MemoryModelVulkan || !has_capability(scan, CapabilityVulkanMemoryModel),
            "the capability VulkanMemoryModel needs the memory model Vulkan");
    REQUIRE(!scan->is_opencl || (is_physical && model == MemoryModelOpenCL),
            "OpenCL needs physical addressing and its own memory model");
}

static void check_line(Scan *scan) {
    REQUIRE(id_operand(scan, 0)->opcode == OpString, "its file must be an OpString");
}

static void check_named_member(Scan *scan) {
    const Id *const id = id_operand(scan, 0);
    REQUIRE(id->opcode == OpTypeStruct && scan->operands[1] < id->declared->length,
            "it must name a member of a struct");
}

static void check_member_name(Scan *scan) {
    postpone(scan, check_named_member);
}

// clang-format off
const Rule *preamble_rule(uint32_t opcode) {
    switch (opcode) {
    case OpCapability:      CHECKED_BY(check_capability, .places = IN_CAPABILITIES);
    case OpExtension:       CHECKED_BY(check_extension, .places = IN_EXTENSIONS);
    case OpMemoryModel:     CHECKED_BY(check_memory_model, .places = IN_MEMORY_MODEL);
    case OpSamplerImageAddressingModeNV:
                            CHECKED_BY(NULL, .places = IN_ADDRESSING_MODE);
    case OpString:          CHECKED_BY(NULL, .places = IN_SOURCES, .gives = ID_OTHER);
    case OpSource: case OpSourceContinued: case OpSourceExtension:
                            CHECKED_BY(NULL, .places = IN_SOURCES, .accepts = ID_OTHER);
    case OpName:            CHECKED_BY(NULL, .places = IN_NAMES, .accepts = ANY_ID);
    case OpMemberName:      CHECKED_BY(check_member_name, .places = IN_NAMES, .accepts = ANY_ID);
    case OpModuleProcessed: CHECKED_BY(NULL, .places = IN_PROCESSES);
    case OpLine:            CHECKED_BY(check_line, .places = AMONG_CODE, .accepts = ID_OTHER);
    case OpNoLine:          CHECKED_BY(NULL, .places = AMONG_CODE);
    default:                return NULL;
    }
}
