#include "sim/import/workloads/workloads.hpp"

#include <fmt/core.h>

#include "sim/import/workloads/seeded_network.hpp"

namespace mlasim::workloads {
namespace {

using enum Activation;

constexpr std::int64_t kImageSize = 224;
constexpr std::int64_t kClasses = 1000;

/// A run of like blocks, of which only the first strides.
struct Stage {
  int blocks;
  std::int64_t channels;
  std::int64_t stride;
};

TensorId bottleneck(SeededNetwork& net, const std::string& name, TensorId input,
                    std::int64_t channels, std::int64_t stride) {
  TensorId x = net.conv(name + "/reduce", input, channels / 4, {1, 1}, kRelu);
  x = net.conv(name + "/conv", x, channels / 4, {3, stride}, kRelu);
  x = net.conv(name + "/expand", x, channels, {1, 1}, kNone);
  if (net.channels(input) != channels) {
    input = net.conv(name + "/shortcut", input, channels, {1, stride}, kNone);
  }
  return net.add(name + "/add", input, x, kRelu);
}

TensorId inverted_residual(SeededNetwork& net, const std::string& name, TensorId input,
                           std::int64_t channels, std::int64_t stride) {
  constexpr std::int64_t kExpansion = 6;
  TensorId x = net.conv(name + "/expand", input, kExpansion * net.channels(input), {1, 1}, kRelu6);
  x = net.depthwise(name + "/depthwise", x, {3, stride}, kRelu6);
  x = net.conv(name + "/project", x, channels, {1, 1}, kNone);
  return net.channels(input) == channels ? net.add(name + "/add", input, x, kNone) : x;
}

TensorId stack(SeededNetwork& net, TensorId x, auto block, std::initializer_list<Stage> stages) {
  for (int number = 1; const auto& [blocks, channels, stride] : stages) {
    for (int i = 1; i <= blocks; ++i) {
      x = block(net, fmt::format("stage{}/block{}", number, i), x, channels, i == 1 ? stride : 1);
    }
    ++number;
  }
  return x;
}

TensorId encoder_layer(SeededNetwork& net, const std::string& name, TensorId input) {
  constexpr std::int64_t kHeads = 12;
  constexpr std::int64_t kExpansion = 4;
  // Each branch adds less than it is given, so that the tokens stay different from each other.
  constexpr float kBranchGain = 0.4F;
  const std::int64_t width = net.channels(input);
  TensorId x = net.self_attention(name + "/attention", input, kHeads);
  x = net.dense(name + "/attention/output", x, width, kBranchGain);
  input =
      net.layer_norm(name + "/attention/norm", net.add(name + "/attention/add", input, x, kNone));

  x = net.gelu(name + "/mlp/gelu", net.dense(name + "/mlp/expand", input, kExpansion * width));
  x = net.dense(name + "/mlp/project", x, width, kBranchGain);
  return net.layer_norm(name + "/mlp/norm", net.add(name + "/mlp/add", input, x, kNone));
}

}  // namespace

Graph resnet50(Arithmetic arithmetic) {
  SeededNetwork net(arithmetic);
  TensorId x = net.conv("stem/conv", net.image(kImageSize), 64, {7, 2}, kRelu);
  x = net.max_pool("stem/pool", x, {3, 2});
  x = stack(net, x, bottleneck, {{3, 256, 1}, {4, 512, 2}, {6, 1024, 2}, {3, 2048, 2}});
  return std::move(net).classify(x, kClasses);
}

Graph mobilenet_v2(Arithmetic arithmetic) {
  SeededNetwork net(arithmetic);
  TensorId x = net.conv("stem/conv", net.image(kImageSize), 32, {3, 2}, kRelu6);
  x = net.depthwise("stem/depthwise", x, {3, 1}, kRelu6);
  x = net.conv("stem/project", x, 16, {1, 1}, kNone);
  x = stack(net, x, inverted_residual,
            {{2, 24, 2}, {3, 32, 2}, {4, 64, 2}, {3, 96, 1}, {3, 160, 2}, {1, 320, 1}});
  x = net.conv("head/conv", x, 1280, {1, 1}, kRelu6);
  return std::move(net).classify(x, kClasses);
}

Graph transformer(Arithmetic arithmetic) {
  constexpr std::int64_t kTokens = 128;
  constexpr std::int64_t kWidth = 384;
  constexpr int kLayers = 6;
  SeededNetwork net(arithmetic);
  TensorId x = net.layer_norm("embeddings/norm", net.embeddings(kTokens, kWidth));
  for (int layer = 1; layer <= kLayers; ++layer) {
    x = encoder_layer(net, fmt::format("layer{}", layer), x);
  }
  net.output(x);
  return std::move(net).graph();
}

}  // namespace mlasim::workloads
