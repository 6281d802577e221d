#include "fpcore/bend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace fpcore {
namespace {

using Field = std::vector<float>;
// Deviations in samples: against noise, to find the edge, and over which a bend must agree.
constexpr float kFlowBlur = 0.7f, kEdgeBlur = 2.5f, kBendBlur = 2.0f;
// The answer is the mean of the samples this near the peak, weighted by a high power of the bend.
constexpr Index kPeakRadius = 7;
constexpr int kPeakPower = 12;

// A Gaussian blur that takes what lies outside as zero.
Field blurred(Plane<const float> values, float sigma) {
  const auto reach = static_cast<Index>(std::ceil(2.5f * sigma));
  const Index height = values.height, width = values.width;
  Field taps;
  for (Index k = -reach; k <= reach; ++k) {
    taps.push_back(std::exp(-0.5f * static_cast<float>(k * k) / (sigma * sigma)));
  }
  const float total = std::accumulate(taps.begin(), taps.end(), 0.0f);
  for (float& tap : taps) tap /= total;
  Field result(height * width), line(width + 2 * reach);
  for (Index y = 0; y < height; ++y) {
    std::fill(line.begin(), line.end(), 0.0f);
    for (Index k = std::max(-reach, -y); k <= std::min(reach, height - 1 - y); ++k) {
      const float *row = values.row(y + k), tap = taps[k + reach];
      for (Index x = 0; x < width; ++x) line[x + reach] += tap * row[x];
    }
    for (Index k = 0; k <= 2 * reach; ++k) {
      const float tap = taps[k];
      for (Index x = 0; x < width; ++x) result[y * width + x] += tap * line[x + k];
    }
  }
  return result;
}

// The length of the mean curvature vector. Over a real bend those all point to its centre; over
// noise and wrinkles they cancel.
Field bends(Planes<const float> print) {
  const Index height = print.height, width = print.width;
  const Field c = blurred(print[0], kFlowBlur), s = blurred(print[1], kFlowBlur);
  Field xs(c.size()), ys(c.size());
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      const Index i = y * width + x;
      const Index left = i - (x > 0), right = i + (x < width - 1);
      const Index up = i - width * (y > 0), down = i + width * (y < height - 1);
      const float across = (s[right] - s[left]) * c[i] - (c[right] - c[left]) * s[i];
      const float downward = (s[down] - s[up]) * c[i] - (c[down] - c[up]) * s[i];
      // The orientation's gradient, projected on the ridge.
      const float length = std::sqrt(c[i] * c[i] + s[i] * s[i]), inside = print[2].data[i];
      xs[i] = inside * ((length + c[i]) * across + s[i] * downward) / 2;
      ys[i] = inside * ((length - c[i]) * downward + s[i] * across) / 2;
    }
  }
  xs = blurred({xs.data(), height, width}, kBendBlur);
  ys = blurred({ys.data(), height, width}, kBendBlur);
  for (Index i = 0; i < height * width; ++i) xs[i] = std::sqrt(xs[i] * xs[i] + ys[i] * ys[i]);
  return xs;
}

}  // namespace

std::complex<float> sharpest_bend(Planes<const float> print) {
  const Index height = print.height, width = print.width;
  const Field interior = blurred(print[2], kEdgeBlur);
  Field bend = bends(print);
  for (Index i = 0; i < height * width; ++i) {
    // Where ridges are straight, the second term makes the middle of the print the answer.
    const float square = interior[i] * interior[i];
    bend[i] = (bend[i] * square * square + 1e-6f * interior[i]) * print[2].data[i];
  }
  const Index peak = std::max_element(bend.begin(), bend.end()) - bend.begin();
  const Index column = peak % width, row = peak / width;
  if (!(bend[peak] > 0)) return {};
  std::complex<double> sum;
  double total = 0;
  for (Index y = std::max<Index>(row - kPeakRadius, 0); y < std::min(row + kPeakRadius, height);
       ++y) {
    for (Index x = std::max<Index>(column - kPeakRadius, 0);
         x < std::min(column + kPeakRadius, width); ++x) {
      if ((x - column) * (x - column) + (y - row) * (y - row) < kPeakRadius * kPeakRadius) {
        const double weight = std::pow(bend[y * width + x] / bend[peak], kPeakPower);
        sum += weight * std::complex<double>(static_cast<double>(x), static_cast<double>(y));
        total += weight;
      }
    }
  }
  return std::complex<float>(sum / total);
}

}  // namespace fpcore
