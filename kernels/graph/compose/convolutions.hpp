#pragma once

// Convolutions and pools of images with one to three axes between the batch and the channels.

#include "kernels/graph/compose/expr.hpp"

namespace mlasim::compose {

/// `weights` are [outputs, taps along each axis..., channels / groups], summed in that order.
Expr convolve(const Expr& x, const Expr& weights, const Sliding& sliding, const Product& product);

/// Input i and tap k add to output i x stride + k x dilation - before, of which there are
/// (inputs - 1) x stride + (taps - 1) x dilation + 1 - before - after. `before` and `after` may be
/// negative. The weights are as above, and terms are summed by ascending input position.
Expr convolve_transposed(const Expr& x, const Expr& weights, const Sliding& sliding,
                         const Product& product);

Expr pool(Fold op, const Expr& x, const Shape& size, const Sliding& sliding,
          std::optional<ElementType> result = {});
/// For each output of such a pool, how many of its taps are not padding: a constant of `type`,
/// with one sample and one channel.
Expr taps_inside(const Expr& x, const Shape& size, const Sliding& sliding, ElementType type);

}  // namespace mlasim::compose
