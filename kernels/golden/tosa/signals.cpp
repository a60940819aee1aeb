// Resizing, and Fourier transforms.

#include <algorithm>
#include <cmath>

#include "kernels/golden/tosa/definitions.hpp"

namespace mlasim::golden::tosa {
namespace {

using enum ElementType;

/// Where an output lies along an axis: `past` / `unit` of the way from input `low` to `high`.
struct Place {
  std::int64_t low = 0;
  std::int64_t high = 0;
  double past = 0;
  double unit = 1;

  std::int64_t nearest() const { return 2 * past < unit ? low : high; }
};

std::vector<Place> places_of(const Call& call, std::size_t axis) {
  const Integers scale = call.inputs[1].integers();
  const std::int64_t offset = call.inputs[2].integers()[axis];
  const auto unit = static_cast<double>(scale[2 * axis]);
  const auto inside = [&](double input) {
    return std::clamp<std::int64_t>(std::llround(input), 0, call.info(0).shape[axis + 1] - 1);
  };
  std::vector<Place> places;
  for (std::int64_t i = 0; i < call.result().shape[axis + 1]; ++i) {
    const auto at = static_cast<double>(i * scale[2 * axis + 1] + offset);
    const double below = std::floor(at / unit);
    places.push_back({inside(below), inside(below + 1), at - below * unit, unit});
  }
  return places;
}

/// Integers are exact in a float64, and are not divided by the unit.
double blend(double low, double high, const Place& place, ElementType type) {
  if (!is_float(type)) return low * (place.unit - place.past) + high * place.past;
  return to_float32(to_float32(low * to_float32((place.unit - place.past) / place.unit)) +
                    to_float32(high * to_float32(place.past / place.unit)));
}

Results resize(const Call& call) {
  const Shape& shape = call.info(0).shape;
  const ElementType type = call.result().type;
  const bool nearest = call.node.choice<ResizeMode>("mode") == ResizeMode::kNearest;
  const std::vector<Place> rows = places_of(call, 0);
  const std::vector<Place> columns = places_of(call, 1);
  const Reals values = call.inputs[0].reals();
  const std::int64_t size = size_of(type);
  std::vector<std::byte> copied;
  Reals blended;
  for (std::int64_t pixel = 0; pixel < element_count(call.result().shape) / shape[3]; ++pixel) {
    const Place& x = columns[pixel % columns.size()];
    const Place& y = rows[pixel / columns.size() % rows.size()];
    const std::int64_t sample = pixel / std::ssize(columns) / std::ssize(rows);
    const auto at = [&](std::int64_t row, std::int64_t column) {
      return ((sample * shape[1] + row) * shape[2] + column) * shape[3];
    };
    if (nearest) {
      const auto source =
          call.inputs[0].bytes().subspan(at(y.nearest(), x.nearest()) * size, shape[3] * size);
      copied.insert(copied.end(), source.begin(), source.end());
      continue;
    }
    for (std::int64_t c = 0; c < shape[3]; ++c) {
      const auto along = [&](std::int64_t row) {
        return blend(values[at(row, x.low) + c], values[at(row, x.high) + c], x, type);
      };
      blended.push_back(blend(along(y.low), along(y.high), y, type));
    }
  }
  if (!nearest) return result_of(call, blended);
  return {Tensor(type, call.result().shape, SharedBytes(std::move(copied)))};
}

/// `imaginary` is empty while the signal is real.
struct Signal {
  std::vector<float> real;
  std::vector<float> imaginary;
};

/// `x` holds lines of [done frequencies][radix points][rest]. Gives [done x radix
/// frequencies][rest].
Signal combine(const Signal& x, std::int64_t done, std::int64_t radix, std::int64_t rest,
               bool inverse) {
  const std::int64_t frequencies = done * radix;
  std::vector<std::array<double, 2>> turns;
  for (std::int64_t i = 0; i < frequencies; ++i) turns.push_back(turn(i, frequencies));
  Signal y{std::vector<float>(x.real.size()), std::vector<float>(x.real.size())};
  for (std::int64_t i = 0; i < std::ssize(x.real); ++i) {
    const std::int64_t frequency = i / rest % frequencies;
    const std::int64_t first = i + (frequency % done * radix - frequency) * rest;
    for (std::int64_t point = 0; point < radix; ++point) {
      const auto& angle = turns[point * frequency % frequencies];
      const auto cosine = static_cast<float>(angle[0]);
      const auto sine = static_cast<float>(inverse ? -angle[1] : angle[1]);
      y.real[i] += x.real[first + point * rest] * cosine;
      y.imaginary[i] -= x.real[first + point * rest] * sine;
      if (x.imaginary.empty()) continue;
      y.real[i] += x.imaginary[first + point * rest] * sine;
      y.imaginary[i] += x.imaginary[first + point * rest] * cosine;
    }
  }
  return y;
}

/// Along an axis of so many `points`, which lie `stride` apart.
Signal transform(Signal x, std::int64_t points, std::int64_t stride, bool inverse) {
  for (std::int64_t done = 1; done < points || x.imaginary.empty();) {
    const std::int64_t radix = std::min(points / done, kGreatestRadix);
    x = combine(x, done, radix, points / done / radix * stride, inverse);
    done *= radix;
  }
  return x;
}

Results fourier(const Call& call) {
  const bool complex = call.inputs.size() == 2;
  const bool inverse = complex && call.node.get<bool>("inverse");
  const std::int64_t width = call.info(0).shape[2];
  const Shape& shape = call.result().shape;
  Signal x{call.inputs[0].to<float>(), complex ? call.inputs[1].to<float>() : std::vector<float>()};
  x = transform(transform(std::move(x), width, 1, inverse), shape[1], width, inverse);
  Results parts;
  for (const std::vector<float>* part : {&x.real, &x.imaginary}) {
    Reals kept;
    for (auto row = part->begin(); row != part->end(); row += width) {
      kept.insert(kept.end(), row, row + shape[2]);
    }
    parts.push_back(Tensor::of_reals(kFloat32, shape, kept));
  }
  return parts;
}

}  // namespace

std::vector<Definition> signal_definitions() {
  return {{"tosa.resize", resize}, {"tosa.fft2d", fourier}, {"tosa.rfft2d", fourier}};
}

}  // namespace mlasim::golden::tosa
