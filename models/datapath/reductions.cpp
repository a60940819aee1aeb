#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "models/datapath/alu.hpp"
#include "models/datapath/execute.hpp"
#include "models/datapath/image.hpp"
#include "models/datapath/strip.hpp"

namespace mlasim::datapath {
namespace {

using enum Reduction;

AluOp alu_op_of(Reduction op) {
  constexpr std::array kOps{AluOp::kAdd, AluOp::kMax,       AluOp::kMin,
                            AluOp::kMul, AluOp::kMaxNumber, AluOp::kMinNumber};
  return kOps.at(static_cast<std::size_t>(op));
}

template <class T>
T identity_of(Reduction op) {
  using Limits = std::numeric_limits<T>;
  if (op == kSum) return 0;
  if (op == kProduct) return 1;
  if constexpr (std::is_integral_v<T>) {
    return op == kMax || op == kMaxNumber ? Limits::min() : Limits::max();
  } else {
    return op == kMax ? -Limits::infinity() : op == kMin ? Limits::infinity() : Limits::quiet_NaN();
  }
}

/// A strip of running results.
template <class T>
class Totals {
 public:
  Totals(Reduction op, bool accumulate)
      : combine_(alu_kernel<T>(alu_op_of(op))), op_(op), accumulate_(accumulate) {}

  void start(Target output, int count) {
    count_ = count;
    const Source stored{output.first, output.step, output.type};
    if (!accumulate_) {
      std::fill_n(totals_.data(), count, identity_of<T>(op_));
    } else if (std::is_same_v<T, float> && output.type == ElementType::kFloat64) {
      for (int i = 0; i < count; ++i) {
        totals_.data()[i] = static_cast<T>(load<double>(stored.at(i)));
      }
    } else {
      widen(stored, count, totals_.data());
    }
  }

  /// Combines each total with one of `values`.
  void include(Source values) {
    combine_(totals_.data(), values_.read(values, count_), totals_.data(), count_);
  }

  /// Combines each total with `value`, `times` over.
  void include(std::int32_t value, std::int64_t times) {
    if (times == 0) return;
    const bool at_once = std::is_integral_v<T> && op_ == kSum;
    std::fill_n(values_.data(), count_, static_cast<T>(at_once ? times * value : value));
    for (auto left = at_once || is_choice() ? 1 : times; left > 0; --left) {
      combine_(totals_.data(), values_.data(), totals_.data(), count_);
    }
  }

  /// Combines the first total with all of `count` values, which fit a strip.
  void include_row(Source row, int count) {
    T& total = *totals_.data();
    if constexpr (std::is_floating_point_v<T>) {
      if (!is_choice()) {
        total = in_order(total, values_.read(row, count), count);
        return;
      }
    }
    // All else is associative and commutative, so the row can be folded in halves.
    T* const values = values_.data();
    widen(row, count, values);
    for (; count > 1; count -= count / 2) {
      combine_(values, values + count - count / 2, values, count / 2);
    }
    combine_(&total, values, &total, 1);
  }

  void finish(Target output) { narrow(totals_.data(), count_, output); }

 private:
  bool is_choice() const { return op_ != kSum && op_ != kProduct; }

  T in_order(T total, const T* values, int count) const {
    if (op_ == kSum) return std::accumulate(values, values + count, total);
    return std::accumulate(values, values + count, total, std::multiplies{});
  }

  Strip<T> totals_;
  Strip<T> values_;
  AluKernel<T> combine_;
  Reduction op_;
  bool accumulate_;
  int count_ = 0;
};

/// Whether `results` are faster side by side than one by one, if each is of `length` elements.
bool is_faster_together(std::int64_t results, std::int64_t length, bool elements_are_contiguous) {
  constexpr std::int64_t kWorthAStrip = 16;
  if (length < kWorthAStrip) return results > length;
  return !elements_are_contiguous && results >= kWorthAStrip;
}

template <class T>
void reduce_as(const Reduce& reduce, Memory& memory) {
  const Extents results{reduce.shape[0], reduce.shape[1], reduce.shape[2], 1};
  const std::int64_t length = reduce.shape[3];
  const Layout from = layout_of(reduce.input);
  const Layout to = layout_of(reduce.output);
  std::byte* const output = edit(memory, to, results);
  const std::byte* const input = view(memory, from, reduce.shape);
  const std::int32_t step = from.strides[3];

  // A row of this walk is one of results, which may advance together, one in each lane.
  const Walk<2> walk = Walk<2>(results, {from.strides, to.strides}).squeeze().join();
  const bool together = std::abs(walk.step(1)) >= to.element_bytes &&
                        is_faster_together(walk.length(), length, step == from.element_bytes);
  Totals<T> totals(reduce.op, reduce.accumulate);
  const auto reduce_together = [&](Source firsts, Target targets, int count) {
    totals.start(targets, count);
    for (std::int64_t i = 0; i < length; ++i) {
      totals.include({firsts.first + i * step, firsts.step, firsts.type});
    }
    totals.finish(targets);
  };
  const auto reduce_one = [&](Source row, Target target) {
    totals.start(target, 1);
    for_each_strip(length,
                   [&](auto start, int count) { totals.include_row(row.from(start), count); });
    totals.finish(target);
  };
  walk.for_each_row([&](auto at) {
    const Source firsts{input + at[0], walk.step(0), reduce.input.type};
    const Target targets{output + at[1], walk.step(1), reduce.output.type};
    if (together) {
      return for_each_strip(walk.length(), [&](std::int64_t start, int count) {
        reduce_together(firsts.from(start), targets.from(start), count);
      });
    }
    for (std::int64_t i = 0; i < walk.length(); ++i) {
      reduce_one({firsts.at(i), step, firsts.type}, {targets.at(i), 0, targets.type});
    }
  });
}

template <class T>
void pool_as(const Pool& pool, Memory& memory) {
  const Layout to = image_layout_of(pool.output);
  std::byte* const output = edit(memory, to, pool.shape);
  const WindowedInput input(memory, pool.input, pool.window, pool.shape[0], pool.shape[3]);
  const std::int32_t step = size_of(pool.input.type);

  Totals<T> totals(pool.op, pool.accumulate);
  const auto pad = [&](std::int64_t taps) {
    if (!pool.skip_padding) totals.include(pool.pad_value, taps);
  };
  for_each_pixel(pool.shape, [&](Pixel pixel) {
    const Target results{output + pixel.offset(to.strides), to.element_bytes, pool.output.type};
    for_each_strip(pool.shape[3], [&](std::int64_t start, int count) {
      totals.start(results.from(start), count);
      std::int64_t done = 0;
      input.for_each_tap(pixel, [&](std::int64_t tap, const std::byte* channels) {
        // Only floats need their padding in its place.
        if constexpr (std::is_floating_point_v<T>) pad(tap - std::exchange(done, tap));
        totals.include({channels + start * step, step, pool.input.type});
        ++done;
      });
      pad(input.taps() - done);
      totals.finish(results.from(start));
    });
  });
}

/// A float's accumulator follows from the input alone.
template <class Visit>
void dispatch_total(const auto& op, Visit visit) {
  dispatch_sum(op.input.type, is_float(op.input.type) ? op.input.type : op.output.type, visit);
}

}  // namespace

void execute(const Reduce& reduce, Memory& memory) {
  dispatch_total(reduce, [&]<class T>(T) { reduce_as<T>(reduce, memory); });
}

void execute(const Pool& pool, Memory& memory) {
  dispatch_total(pool, [&]<class T>(T) { pool_as<T>(pool, memory); });
}

}  // namespace mlasim::datapath
