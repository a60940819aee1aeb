#include <catch2/catch.hpp>

#include "isa/machine/description.hpp"
#include "kernels/graph/compose/topi.hpp"
#include "sim/run/run.hpp"

namespace mlasim::topi {
namespace {

using enum ElementType;

/// What `formula` makes of inputs with these values, on the modelled hardware.
std::vector<Shape> on_hardware(const std::vector<Tensor>& values,
                               const std::function<Exprs(const Exprs&)>& formula) {
  Graph graph;
  Exprs inputs;
  for (const Tensor& value : values) {
    const std::string name = "x" + std::to_string(inputs.size());
    inputs.emplace_back(graph, graph.add_input({name, value.type(), value.shape()}));
  }
  for (const Expr& result : formula(inputs)) graph.add_output(result.id());
  const RunResult done = run(graph, load_preset("small"), fixed_inputs(values));
  REQUIRE(done.bit_exact());
  std::vector<Shape> results;
  for (const Tensor& output : done.outputs) results.push_back(output.to<std::int64_t>());
  return results;
}

Tensor tensor(ElementType type, const Shape& shape, const Shape& values) {
  return Tensor::of_integers(type, shape, values);
}

TEST_CASE("TOPI's shape helpers") {
  CHECK(infer_einsum_shape("...ij,...jk", {{5, 1, 2, 3}, {4, 3, 6}}) == Shape{5, 4, 2, 6});
  CHECK(infer_einsum_shape("ii", {{3, 3}}).empty());
  CHECK(get_real_axis(3, std::nullopt) == Shape{0, 1, 2});
  CHECK(get_real_axis(3, Shape{-1, 0, 2}) == Shape{0, 2});
  CHECK(get_real_axis(3, Shape{}).empty());
  CHECK_THROWS_WITH(get_real_axis(3, Shape{-4}), Catch::Contains("axis -4"));
  CHECK(make_reduce_axes({0, 2}, {5, 6, 7}) == ReduceAxes{{0, 5}, {2, 7}});
  CHECK(make_reduce_target_shape({0, 2}, {5, 6, 7}, true, false) == Shape{1, 6, 1});
  CHECK(make_reduce_target_shape({0, 2}, {5, 6, 7}, false, true) == Shape{6});
  CHECK(make_reduce_target_shape({0}, {5}, false, true) == Shape{1});
  CHECK(strided_slice_output_shape({9, 8}, {-1, 2}, {-99, 2}, {-3, 1}, {1, 0}, SliceMode::kEnd) ==
        Shape{0, 3});
  CHECK(strided_slice_output_shape({9, 8}, {2, 6}, {-1, 5}, {2, 2}, {0, 1}, SliceMode::kSize) ==
        Shape{7, 2});

  const SchedulerLayout layout = parse_auto_scheduler_layout("4j16ic2j");
  CHECK(layout.shape == Shape{4, 16, 2});
  CHECK(layout.axes == std::vector<std::string>{"j", "ic", "j"});
  CHECK_THROWS(parse_auto_scheduler_layout("4j2"));

  CHECK(array_or_int(std::int64_t{2}) == Shape{2});
  CHECK(array_or_int(Shape{1, 2}) == Shape{1, 2});
  CHECK(!array_or_int(std::monostate{}));
  CHECK_THROWS(array_or_int(0.5));
}

TEST_CASE("TOPI's tags") {
  CHECK(is_broadcast(kElementWise));
  CHECK(is_broadcast("broadcast,pad"));
  CHECK(!is_broadcast(kInjective));
  CHECK(is_injective(kInjective));
  CHECK(is_injective(kBroadcast));
  CHECK(!is_injective(kCommReduce));
}

TEST_CASE("slice bounds are Python's, as numbers and on the hardware") {
  // slice(begin, end, stride).indices(5), and the length of that range.
  const Shape begin{-9, -2, 7, 7, -9, 1};
  const Shape end{9, -1, -9, 1, 2, 4};
  const Shape stride{2, 1, -1, -2, -1, 2};
  const Shape first{0, 3, 4, 4, -1, 1};
  const Shape length{3, 1, 5, 2, 0, 2};
  for (std::size_t i = 0; i < begin.size(); ++i) {
    CHECK(static_canonicalize_index(begin[i], 5, stride[i]) == first[i]);
    CHECK(std::get<std::int64_t>(canonicalize_index(begin[i], 5, stride[i]).value) == first[i]);
    CHECK(get_length(begin[i], end[i], stride[i], 5, false) == length[i]);
  }
  const auto results = on_hardware(
      {tensor(kInt32, {6}, begin), tensor(kInt32, {6}, end), tensor(kInt32, {6}, stride)},
      [](const Exprs& x) {
        return Exprs{dynamic_canonicalize_index(x[0], 5, x[2]),
                     get_length(x[0], x[1], x[2], 5, false),
                     std::get<Expr>(canonicalize_index(7, 5, x[2]).value)};
      });
  CHECK(results == std::vector<Shape>{first, length, {5, 5, 4, 4, 4, 5}});
}

TEST_CASE("the built-in reducers run on the hardware") {
  const Tensor x = tensor(kInt8, {2, 5}, {3, -2, 3, -2, 1, 127, 127, 127, 127, 127});
  const Shape rows{1};
  const auto results = on_hardware({x}, [&](const Exprs& in) {
    return Exprs{comm_reduce(in[0], rows, min_op),
                 comm_reduce(in[0], std::nullopt, max_op),
                 do_comm_reduce(cast(in[0], kInt32), prod_op, {5}, {0}),
                 comm_reduce_idx(in[0], rows, make_argmin_reducer()),
                 comm_reduce_idx(in[0], rows, make_argmin_reducer(true)),
                 comm_reduce_idx(in[0], std::nullopt, make_argmax_reducer()),
                 comm_reduce_idx(in[0], rows, make_argmax_reducer(true))};
  });
  CHECK(results == std::vector<Shape>{
                       {-2, 127}, {127}, {381, -254, 381, -254, 127}, {1, 0}, {3, 4}, {5}, {2, 4}});
}

TEST_CASE("a tuple sum takes tensors of different types, and a condition") {
  const Shape values{1, 2, 3, 4, 5, 6};
  const auto results = on_hardware(
      {tensor(kInt32, {3, 2}, values), tensor(kFloat32, {3, 2}, values)}, [](const Exprs& x) {
        return comm_reduce({x[0], x[1] * x[1]}, Shape{0}, make_tuple_sum_reducer(), false, false,
                           x[0] > 1);
      });
  CHECK(results == std::vector<Shape>{{8, 12}, {34, 56}});
}

TEST_CASE("a user's reducer runs on the hardware") {
  // The greatest two elements.
  const CommReducer top_two = make_comm_reducer(
      [](const Exprs& a, const Exprs& b) {
        return Exprs{maximum(a[0], b[0]), maximum(minimum(a[0], b[0]), maximum(a[1], b[1]))};
      },
      [](const std::vector<ElementType>& types) {
        return std::vector<Arg>(2, least_of(types[0]));
      });
  const std::int64_t count = GENERATE(1, 2, 37);
  Shape values(2 * 3 * count);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = i * 7919 % 1009 - 1200;

  std::vector<Shape> expected(2);
  for (std::int64_t row = 0; row < 3; ++row) {
    Shape line;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if (i / count % 3 == row) line.push_back(values[i]);
    }
    std::ranges::sort(line, std::greater{});
    expected[0].push_back(line[0]);
    expected[1].push_back(line[1]);
  }
  CHECK(expected == on_hardware({tensor(kInt16, {2, 3, count}, values)}, [&](const Exprs& x) {
          return comm_reduce({x[0], minimum(x[0], least_of(kInt16))}, Shape{0, -1}, top_two);
        }));
}

TEST_CASE("a reducer that changes its tuple's types is refused") {
  Graph graph;
  const Expr x(graph, graph.add_input({"x", kInt8, {4}}));
  const CommReducer compare =
      make_comm_reducer([](const Exprs& a, const Exprs& b) { return Exprs{a[0] < b[0]}; },
                        [](const std::vector<ElementType>&) { return std::vector<Arg>{0}; });
  CHECK_THROWS_WITH(comm_reduce(Exprs{x}, std::nullopt, compare), Catch::Contains("same types"));
  CHECK_THROWS_WITH(comm_reduce(Exprs{x, x}, std::nullopt, compare), Catch::Contains("identities"));
}

}  // namespace
}  // namespace mlasim::topi
