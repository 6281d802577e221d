#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>

#include "groups.hpp"

namespace fpcore::features {
namespace {

// Hou and Zhang's settings for the spectral residual.
constexpr Index kSide = 64;
constexpr double kSalient = 3, kSigma = 2.5;
constexpr Index kBlurRadius = 7;

using Complex = std::complex<double>;

// Each pass works down the columns, a whole row at a time so that it vectorises, and transposes.
std::vector<Complex> fourier(std::vector<Complex> values, Index height, Index width, double sign) {
  for (int pass = 0; pass < 2; ++pass, std::swap(height, width)) {
    std::vector<Complex> roots(height), next(values.size());
    for (Index k = 0; k < height; ++k) {
      roots[k] =
          std::polar(1.0, sign * 2 * kPi * static_cast<double>(k) / static_cast<double>(height));
    }
    const auto* parts = reinterpret_cast<const double*>(values.data());
    for (Index k = 0; k < height; ++k) {
      std::array<double, 2 * kSide> cosines{}, sines{};
      for (Index y = 0; y < height; ++y) {
        const double c = roots[k * y % height].real(), s = roots[k * y % height].imag();
        for (Index i = 0; i < 2 * width; ++i) {
          cosines[i] += c * parts[2 * y * width + i];
          sines[i] += s * parts[2 * y * width + i];
        }
      }
      for (Index x = 0; x < width; ++x) {
        next[x * height + k] = {cosines[2 * x] - sines[2 * x + 1],
                                cosines[2 * x + 1] + sines[2 * x]};
      }
    }
    values = std::move(next);
  }
  return values;
}

// A separable filter that wraps around the edges, as the transform does.
std::vector<double> filtered(std::vector<double> values, Index height, Index width,
                             const std::vector<double>& taps) {
  const auto count = static_cast<Index>(taps.size());
  for (int pass = 0; pass < 2; ++pass, std::swap(height, width)) {
    std::vector<double> next(values.size()), line(width + count);
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width + count; ++x) {
        line[x] = values[y * width + (x + count * width - count / 2) % width];
      }
      for (Index x = 0; x < width; ++x) {
        next[x * height + y] = std::inner_product(taps.begin(), taps.end(), line.begin() + x, 0.0);
      }
    }
    values = std::move(next);
  }
  return values;
}

// Saliency of a small image, scaled to a mean of 1.
std::vector<double> spectral_residual(const std::vector<Complex>& image, Index height,
                                      Index width) {
  auto spectrum = fourier(image, height, width, -1);
  std::vector<double> values(spectrum.size());
  std::transform(spectrum.begin(), spectrum.end(), values.begin(),
                 [](Complex wave) { return std::log1p(std::sqrt(std::norm(wave))); });
  const auto expected = filtered(values, height, width, std::vector<double>(3, 1.0 / 3));
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] *= std::exp(-expected[i]);
  const auto surprise = fourier(spectrum, height, width, 1);
  std::transform(surprise.begin(), surprise.end(), values.begin(),
                 [](Complex pixel) { return std::norm(pixel); });
  std::vector<double> gaussian;
  for (Index i = -kBlurRadius; i <= kBlurRadius; ++i) {
    gaussian.push_back(std::exp(-0.5 * static_cast<double>(i * i) / (kSigma * kSigma)));
  }
  values = filtered(values, height, width, gaussian);
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value = mean > 0 ? value / mean : 1;
  return values;
}

}  // namespace

FPCORE_VECTORISED Maps saliency(const Input& in) {
  const Index height = std::min(kSide, in.grey.height), width = std::min(kSide, in.grey.width);
  const auto small_row = [&](Index y) { return y * height / in.grey.height * width; };
  // Where each bin of a row starts in the image.
  std::vector<Index> starts(width + 1);
  for (Index bin = 0; bin <= width; ++bin) starts[bin] = (bin * in.grey.width + width - 1) / width;

  std::vector<Complex> small(height * width);
  std::vector<double> counts(height * width);
  for (Index y = 0; y < in.grey.height; ++y) {
    const std::uint8_t* row = in.grey.row(y);
    for (Index bin = 0, first = small_row(y); bin < width; ++bin) {
      small[first + bin] += std::accumulate(row + starts[bin], row + starts[bin + 1], 0);
      counts[first + bin] += static_cast<double>(starts[bin + 1] - starts[bin]);
    }
  }
  for (std::size_t i = 0; i < small.size(); ++i) small[i] /= counts[i];

  const auto map = spectral_residual(small, height, width);
  const auto mean_of = [&](auto reading) {
    return narrowed(block_means(in, [&](Index y, float* out) {
      for (Index bin = 0, first = small_row(y); bin < width; ++bin) {
        std::fill(out + starts[bin], out + starts[bin + 1], reading(map[first + bin]));
      }
    }));
  };
  return {mean_of([](double value) { return static_cast<float>(value); }),
          mean_of([](double value) { return value > kSalient ? 1.0f : 0.0f; })};
}

}  // namespace fpcore::features
