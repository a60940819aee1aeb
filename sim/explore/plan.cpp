#include "sim/explore/plan.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <set>

#include "isa/machine/description.hpp"
#include "isa/machine/parameters.hpp"
#include "kernels/core/error.hpp"
#include "sim/explore/named_files.hpp"

namespace mlasim {
namespace {

using Options = std::map<std::string, std::string>;

std::size_t count_points(const SweepRequest& request) {
  std::set<std::string> keys;
  std::size_t count = request.models.size();
  for (const Axis& axis : request.axes) {
    for (const std::string& key : axis.keys) {
      require(keys.insert(full_key(key)).second, "{} is varied twice", key);
    }
    count = std::min(count * axis.values.size(), kMaxPoints + 1);
  }
  require(count <= kMaxPoints, "a sweep has at most {} points", kMaxPoints);
  return count;
}

std::string machine_name(const Options& options) {
  return options.contains("machine") ? options.at("machine") : std::string(kDefaultMachine);
}

/// Not yet validated, since the varied keys may complete it.
Machine base_machine(const std::string& name, const std::vector<std::string>& settings) {
  Machine machine = load_machine(name);
  set_parameters(machine, settings);
  return machine;
}

std::string option_word(const std::string& key, const std::string& value) {
  if (key.starts_with(kDimensionPrefix)) {
    return fmt::format("--dim={}={}", key.substr(kDimensionPrefix.size()), value);
  }
  return value.empty() ? "--" + key : fmt::format("--{}={}", key, value);
}

class Planner {
 public:
  explicit Planner(const SweepRequest& request) : request_(request) {}

  /// Nothing if it differs from an earlier point only in keys that its model does not take.
  std::optional<Point> point_at(std::size_t index, std::size_t count) {
    std::size_t stride = count / request_.models.size();
    Point point{.model = request_.models[index / stride]};
    for (const Axis& axis : request_.axes) {
      stride /= axis.values.size();
      const std::size_t place = index / stride % axis.values.size();
      bool matters = false;
      for (const std::string& key : axis.keys) {
        const bool is_given = goes_to(point.model, full_key(key));
        point.choices.emplace_back(key, is_given ? axis.values[place] : "");
        matters |= is_given;
      }
      if (!matters && place > 0) return std::nullopt;
    }
    return completed(std::move(point));
  }

 private:
  bool goes_to(const std::string& model, std::string_view key) const {
    const auto takes = [&](const std::string& each) { return request_.takes(each, key); };
    return !request_.takes || takes(model) || std::ranges::none_of(request_.models, takes);
  }

  Point completed(Point point) {
    Options options = request_.options;
    std::erase_if(options, [&](const auto& each) { return !goes_to(point.model, each.first); });
    std::vector<std::string> varied;
    for (const auto& [key, value] : point.choices) {
      if (kind_of(key) == KeyKind::kParameter) {
        varied.push_back(fmt::format("{}={}", key, value));
      } else if (!value.empty()) {
        options[full_key(key)] = value;
      }
    }
    // So that a point is the same run whatever the order of the axes.
    std::ranges::sort(varied);

    const std::string machine = machine_name(options);
    options["machine"] = machine;
    if (!bases_.contains(machine)) bases_[machine] = base_machine(machine, request_.settings);
    try {
      point.machine = with_settings(bases_[machine], varied);
    } catch (const InputError& error) {
      point.refusal = error.what();
    }
    point.words = words(point.model, options, varied);
    point.files = files(point.model, options);
    return point;
  }

  std::vector<std::string> words(const std::string& model, const Options& options,
                                 const std::vector<std::string>& varied) const {
    std::vector<std::string> all{"run", "--json=-", "--brief", "--threads=1"};
    for (const auto& [key, value] : options) all.push_back(option_word(key, value));
    for (const auto& [key, value] : request_.repeated) {
      if (goes_to(model, key)) all.push_back(option_word(key, value));
    }
    for (const std::string& setting : request_.settings) all.push_back("--set=" + setting);
    for (const std::string& setting : varied) all.push_back("--set=" + setting);
    all.insert(all.end(), {"--", model});
    return all;
  }

  std::vector<std::string> files(const std::string& model, Options options) {
    std::vector<std::string> names{model_file(model), options["machine"], options["energy"],
                                   options["arithmetic"]};
    for (const auto& [option, value] : request_.repeated) {
      std::ranges::move(paths_in(value), std::back_inserter(names));
    }
    std::erase_if(names, [](const std::string& name) {
      std::error_code none;
      return !std::filesystem::is_regular_file(name, none);
    });
    std::vector<std::string> all = named_.of(names);
    if (options["mode"] == "timing") {
      std::erase_if(all, [](const std::string& name) { return name.ends_with(".safetensors"); });
    }
    return all;
  }

  const SweepRequest& request_;
  NamedFiles named_;
  std::map<std::string, Machine> bases_;
};

std::string with_choices(std::string text, const Point& point, const auto& is_wanted) {
  for (const auto& [key, value] : point.choices) {
    if (value.empty() || !is_wanted(key)) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  }
  return text;
}

}  // namespace

std::string Point::label() const {
  return with_choices(model, *this, [](std::string_view) { return true; });
}

std::string Point::network_label() const {
  return with_choices(model, *this, [](std::string_view key) {
    return !is_of_machine(key) && kind_of(key) != KeyKind::kAmount;
  });
}

std::string Point::workload_label() const {
  return with_choices(model, *this, std::not_fn(is_of_machine));
}

std::string Point::machine_label() const {
  const std::string text = with_choices("", *this, is_of_machine);
  return text.empty() && machine ? machine->name : text;
}

std::vector<Point> plan_points(const SweepRequest& request) {
  const std::size_t count = count_points(request);
  Planner planner(request);
  std::vector<Point> points;
  for (std::size_t i = 0; i < count; ++i) {
    if (auto point = planner.point_at(i, count)) points.push_back(std::move(*point));
  }
  return points;
}

std::vector<Axis> standard_axes(const SweepRequest& request) {
  std::vector<Axis> axes{parse_axis("mesh.rows+mesh.columns=1,2,4,6,8,10,14")};
  if (base_machine(machine_name(request.options), request.settings).l2.groups > 0) {
    axes.push_back(parse_axis("l2.bytes=2MiB,8MiB"));
  }
  axes.push_back(parse_axis("dram.channels=1,2,4,8,16"));
  for (const std::string& setting : request.settings) {
    const std::string set = boost::trim_copy(setting.substr(0, setting.find('=')));
    for (Axis& axis : axes) {
      std::erase_if(axis.keys, [&](const std::string& key) { return boost::iequals(key, set); });
    }
  }
  std::erase_if(axes, [](const Axis& axis) { return axis.keys.empty(); });
  return axes;
}

}  // namespace mlasim
