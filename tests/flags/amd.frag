#version 450
#extension GL_AMD_shader_ballot : require
#extension GL_AMD_gcn_shader : require
#extension GL_ARB_gpu_shader_int64 : require
layout(location = 0) out uint result;
void main() { result = mbcntAMD(timeAMD()); }
