// CUDA has a header of this name too.
#define OWN_INFO
