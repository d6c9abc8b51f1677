// Older versions of libcu++ have no <algorithm>. A source's macros may have any plain name, such as T.
#pragma once

namespace std {
template <typename _T>
__device__ constexpr const _T &min(const _T &__a, const _T &__b) {
  return __b < __a ? __b : __a;
}
template <typename _T>
__device__ constexpr const _T &max(const _T &__a, const _T &__b) {
  return __a < __b ? __b : __a;
}
template <typename _T>
__device__ constexpr const _T &clamp(const _T &__value, const _T &__low, const _T &__high) {
  return std::min(std::max(__value, __low), __high);
}
}
