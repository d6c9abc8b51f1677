// NVRTC has the C library's device functions built in, but not in the namespace std.
// Every source gets this header, as nvcc gives every source <cmath>.
namespace std {
using ::ptrdiff_t; using ::size_t;
using ::free; using ::malloc; using ::memcpy; using ::memset; using ::printf;
using ::abs; using ::labs; using ::llabs; using ::isfinite; using ::isinf; using ::isnan; using ::signbit;

#define WITH_FLOAT(name) using ::name; using ::name##f;
WITH_FLOAT(acos) WITH_FLOAT(acosh) WITH_FLOAT(asin) WITH_FLOAT(asinh) WITH_FLOAT(atan) WITH_FLOAT(atan2)
WITH_FLOAT(atanh) WITH_FLOAT(cbrt) WITH_FLOAT(ceil) WITH_FLOAT(copysign) WITH_FLOAT(cos) WITH_FLOAT(cosh)
WITH_FLOAT(erf) WITH_FLOAT(erfc) WITH_FLOAT(exp) WITH_FLOAT(exp2) WITH_FLOAT(expm1) WITH_FLOAT(fabs)
WITH_FLOAT(fdim) WITH_FLOAT(floor) WITH_FLOAT(fma) WITH_FLOAT(fmax) WITH_FLOAT(fmin) WITH_FLOAT(fmod)
WITH_FLOAT(frexp) WITH_FLOAT(hypot) WITH_FLOAT(ilogb) WITH_FLOAT(ldexp) WITH_FLOAT(lgamma) WITH_FLOAT(llrint)
WITH_FLOAT(llround) WITH_FLOAT(log) WITH_FLOAT(log10) WITH_FLOAT(log1p) WITH_FLOAT(log2) WITH_FLOAT(logb)
WITH_FLOAT(lrint) WITH_FLOAT(lround) WITH_FLOAT(modf) WITH_FLOAT(nearbyint) WITH_FLOAT(nextafter)
WITH_FLOAT(pow) WITH_FLOAT(remainder) WITH_FLOAT(remquo) WITH_FLOAT(rint) WITH_FLOAT(round) WITH_FLOAT(scalbn)
WITH_FLOAT(sin) WITH_FLOAT(sinh) WITH_FLOAT(sqrt) WITH_FLOAT(tan) WITH_FLOAT(tanh) WITH_FLOAT(tgamma)
WITH_FLOAT(trunc)
#undef WITH_FLOAT
}
