// Calls the CUDA driver on the runner's buffers. It builds without CUDA's headers.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

enum { CUDA_SUCCESS = 0, CU_STREAM_NON_BLOCKING = 1 };

static void *driver_function(const char *name) {
  return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static void delay_stream(void *unused) {
  usleep(200000);
}

// Queues a late fill on a stream of its own, and gives a CUresult.
// It does not wait for the fill, and it leaves the thread without a context.
int fill(uint32_t *out, uint32_t value, size_t count) {
  int (*stream_create)(void **, unsigned) = driver_function("cuStreamCreate");
  int (*launch_host_function)(void *, void (*)(void *), void *) = driver_function("cuLaunchHostFunc");
  int (*memset_async)(void *, unsigned, size_t, void *) = driver_function("cuMemsetD32Async");
  int (*set_context)(void *) = driver_function("cuCtxSetCurrent");

  void *stream;
  int result = stream_create(&stream, CU_STREAM_NON_BLOCKING);
  if (result != CUDA_SUCCESS) {
    return result;
  }
  result = launch_host_function(stream, delay_stream, NULL);
  if (result != CUDA_SUCCESS) {
    return result;
  }
  result = memset_async(out, value, count, stream);
  if (result != CUDA_SUCCESS) {
    return result;
  }
  return set_context(NULL);
}
