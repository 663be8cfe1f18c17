/* Runs a kernel on the first OpenCL device that is a CPU, in the caller's memory. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "peer.h"

static cl_command_queue queue;
static cl_kernel kernel;

static void insist(cl_int status, const char *what) {
    char cause[32];
    snprintf(cause, sizeof cause, "OpenCL error %d", status);
    if (status != CL_SUCCESS)
        give_up(what, cause);
}

static void set_argument(cl_context context, uint32_t index, const Argument *argument) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = argument->memory ? clCreateBuffer(context, CL_MEM_USE_HOST_PTR, argument->size,
                                                      argument->memory, &status)
                                     : NULL;
    insist(status, "making a buffer");
    insist(buffer ? clSetKernelArg(kernel, index, sizeof buffer, &buffer)
                  : clSetKernelArg(kernel, index, sizeof argument->word, &argument->word),
           "setting an argument");
}

const char *prepare_job(const Job *job) {
    static char version[256];
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    insist(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    insist(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), "finding a device");
    insist(clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL), "naming it");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    insist(status, "making a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    insist(status, "making a queue");
    const char *source = job->source;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    insist(status, "reading the source");
    insist(clBuildProgram(program, 1, &device, "", NULL, NULL), "compiling");
    kernel = clCreateKernel(program, job->entry, &status);
    insist(status, job->entry);
    for (uint32_t index = 0; index < job->argument_count; index++)
        set_argument(context, index, &job->arguments[index]);
    return version;
}

void run_job(const Job *job) {
    size_t global[3];
    for (int axis = 0; axis < 3; axis++)
        global[axis] = job->groups[axis] * job->local[axis];
    insist(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, job->local, 0, NULL, NULL), "starting");
    insist(clFinish(queue), "running");
}
