#pragma once

#include <cstddef>

namespace fpcore {

using Index = std::ptrdiff_t;

// A row-major image that someone else owns.
template <typename T>
struct Plane {
  T* data;
  Index height;
  Index width;

  T* row(Index y) const { return data + y * width; }
};

// Planes of one size, one after another.
template <typename T>
struct Planes {
  T* data;
  Index channels;
  Index height;
  Index width;

  Plane<T> operator[](Index channel) const {
    return {data + channel * height * width, height, width};
  }
};

// An image whose channels lie together at each position.
template <typename T>
struct Interleaved {
  T* data;
  Index height;
  Index width;
  Index channels;

  T* at(Index y, Index x) const { return data + (y * width + x) * channels; }
};

}  // namespace fpcore
