#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "kernels/graph/choices.hpp"
#include "kernels/graph/graph.hpp"
#include "sim/import/model.hpp"

namespace mlasim::workloads {

/// A square window, with "same" padding.
struct Window {
  std::int64_t size = 1;
  std::int64_t stride = 1;
};

/// Of every `of` weights in a row, `kept` are not zero.
struct Sparsity {
  std::int64_t kept = 1;
  std::int64_t of = 1;
};

/// A layer with no padding, whose input and result are the network's.
struct LoneLayer {
  enum class Kind : std::uint8_t { kConv, kDepthwise, kFullyConnected };

  std::string name;
  Kind kind = Kind::kConv;
  Shape input;
  Shape weights;  ///< As its TFLite operator has them.
  Shape stride;   ///< Rows and columns; none if fully connected.
  Sparsity sparsity;
};

/// Builds an int8 network with random weights whose activations neither die away nor saturate.
///
/// Nothing is run to calibrate it. Each tensor has a sample of the real values that it is likely
/// to hold, which gives its quantization. As if batch normalization had been folded into it, a
/// layer's bias cancels the mean of its input's sample, and its weights' scale the deviation.
class SeededNetwork {
 public:
  explicit SeededNetwork(Arithmetic arithmetic);

  TensorId image(std::int64_t size);
  TensorId input(const std::string& name, const Shape& shape);
  TensorId conv(const std::string& name, TensorId x, std::int64_t filters, Window window,
                Activation activation);
  TensorId depthwise(const std::string& name, TensorId x, Window window, Activation activation);
  TensorId max_pool(const std::string& name, TensorId x, Window window);
  TensorId add(const std::string& name, TensorId a, TensorId b, Activation activation);
  /// Ends the network with a mean over the image, a fully connected layer and a softmax.
  Graph classify(TensorId x, std::int64_t classes) &&;

  /// These take and give [1, tokens, width]. The input's tokens get their positions added.
  TensorId embeddings(std::int64_t tokens, std::int64_t width);
  /// `gain` is the result's deviation, as a multiple of the usual one.
  TensorId dense(const std::string& name, TensorId x, std::int64_t width, float gain = 1);
  TensorId gelu(const std::string& name, TensorId x);
  TensorId layer_norm(const std::string& name, TensorId x);
  /// Each head's weighted values, side by side.
  TensorId self_attention(const std::string& name, TensorId x, std::int64_t heads);
  void output(TensorId x) { graph_.add_output(x); }

  /// A detector's layers, in seeded_detector.cpp. The results of the first five share one
  /// quantization, so that any can be joined.
  TensorId conv_silu(const std::string& name, TensorId x, std::int64_t filters, Window window);
  TensorId residual(const std::string& name, TensorId a, TensorId b);
  std::pair<TensorId, TensorId> halves(const std::string& name, TensorId x);
  TensorId upsample(const std::string& name, TensorId x);
  TensorId concat(const std::string& name, const std::vector<TensorId>& parts, std::int64_t axis);
  /// A 1 x 1 convolution to [batch, pixels, count]. Results with the same `mean` can be joined.
  TensorId logits(const std::string& name, TensorId x, std::int64_t count, float mean);
  TensorId sigmoid(const std::string& name, TensorId x);

  void lone(const LoneLayer& layer);
  Graph graph() && { return std::move(graph_); }

  Shape shape(TensorId x) const { return graph_.tensor(x).shape; }
  std::int64_t channels(TensorId x) const { return graph_.tensor(x).shape.back(); }

 private:
  using Sample = std::vector<float>;

  struct Layer {
    std::string name;
    std::string_view op;
    Attributes attributes;
    Activation activation = Activation::kNone;
    Sparsity sparsity;
    float gain = 1;
    float mean = 0;                            ///< Of a weighted layer's sums.
    std::optional<Quantization> quantization;  ///< Otherwise one that covers its sample.
  };

  static Attributes sliding(Window window);

  float uniform();
  Sample bell_curve(float gain = 1);
  float draw(TensorId x);
  Sample means(TensorId x, int terms);
  Tensor weights(const Shape& shape);
  TensorId weighted(Layer layer, TensorId x, const Shape& shape, int channel_axis);
  TensorId constant(const std::string& name, const Shape& shape, float middle, float reach);
  TensorId moved(Layer layer, TensorId x);
  TensorId combined(const std::string& name, std::string_view op, TensorId a, TensorId b,
                    float (*combine)(float, float));
  TensorId mean_of_channels(const std::string& name, TensorId x);
  TensorId computed(Layer layer, std::vector<TensorId> inputs, Sample sample);
  TensorId activated(Layer layer, std::vector<TensorId> inputs, Sample sample);

  Arithmetic arithmetic_;
  std::mt19937_64 bits_;
  SharedBytes noise_;  ///< Each layer's weights are a slice of this.
  Graph graph_;
  std::map<TensorId, Sample> samples_;
};

}  // namespace mlasim::workloads
