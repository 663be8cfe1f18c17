/* A shader that doubles word x of the memory at the pushed address, in workgroup x. */
#ifndef SPRY_TESTS_DOUBLING_H
#define SPRY_TESTS_DOUBLING_H

static const char doubling[] =
    "OpCapability Shader\nOpCapability PhysicalStorageBufferAddresses\n"
    "OpMemoryModel PhysicalStorageBuffer64 GLSL450\nOpEntryPoint GLCompute %main \"main\" %id %push\n"
    "OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %id BuiltIn GlobalInvocationId\n"
    "OpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\nOpDecorate %address ArrayStride 4\n"
    "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%uvec3 = OpTypeVector %uint 3\n"
    "%0 = OpConstant %uint 0\n%to_input = OpTypePointer Input %uvec3\n%id = OpVariable %to_input Input\n"
    "%address = OpTypePointer PhysicalStorageBuffer %uint\n%Push = OpTypeStruct %address\n"
    "%to_push = OpTypePointer PushConstant %Push\n%to_pushed = OpTypePointer PushConstant %address\n"
    "%push = OpVariable %to_push PushConstant\n%main = OpFunction %void None %fn\n%entry = OpLabel\n"
    "%ids = OpLoad %uvec3 %id\n%x = OpCompositeExtract %uint %ids 0\n"
    "%given = OpAccessChain %to_pushed %push %0\n%words = OpLoad %address %given\n"
    "%place = OpPtrAccessChain %address %words %x\n%old = OpLoad %uint %place Aligned 4\n"
    "%new = OpIAdd %uint %old %old\nOpStore %place %new Aligned 4\nOpReturn\nOpFunctionEnd\n";

#endif
