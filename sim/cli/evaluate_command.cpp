// Scores a classifier on a data set. The golden model computes it, which gives the chip's very
// bits.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <mutex>

#include "kernels/core/error.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/text.hpp"
#include "kernels/golden/interpreter.hpp"
#include "sim/cli/cluster_option.hpp"
#include "sim/cli/custom_options.hpp"
#include "sim/cli/destinations.hpp"
#include "sim/cli/progress.hpp"
#include "sim/cli/quantize_commands.hpp"
#include "sim/cli/run_request.hpp"
#include "sim/cli/sample_folder.hpp"
#include "sim/cli/shared_options.hpp"
#include "sim/explore/named_files.hpp"
#include "sim/quantize/quantizer.hpp"
#include "sim/report/saved_report.hpp"
#include "sim/report/text.hpp"

namespace mlasim::cli {
namespace {

namespace fs = std::filesystem;

struct Class {
  fs::path folder;
  std::size_t index = 0;
};

/// Folders that are all numbers are those classes. Others count in the order of their names, so
/// there must be one for each class.
std::vector<Class> classes_in(const fs::path& data, std::size_t scores) {
  std::vector<Class> classes;
  for (const fs::path& folder : subfolders_of(data)) classes.push_back({folder, classes.size()});
  require(!classes.empty(), "{}: it holds no folder for a class", data.string());
  const auto number_of = [](const Class& one) {
    return to_number<std::size_t>(one.folder.filename().string());
  };
  if (!std::ranges::all_of(classes, [&](const Class& one) { return number_of(one).has_value(); })) {
    require(classes.size() == scores,
            "{}: {} folders, but the model has {} classes; name each folder by its class's number",
            data.string(), classes.size(), scores);
    return classes;
  }
  for (Class& one : classes) {
    one.index = number_of(one).value_or(0);
    require(one.index < scores, "{}: the model has only {} classes", one.folder.string(), scores);
  }
  return classes;
}

/// A model, with its view of each class's samples.
struct Subject {
  std::string name;
  Graph graph;
  std::vector<quantize::Samples> samples;

  const TensorInfo& output() const { return graph.tensor(graph.outputs().front()); }

  std::vector<double> scores(std::size_t group, std::size_t sample) const {
    const std::vector<Tensor> values = golden::interpret(graph, samples[group].read(sample));
    return quantize::decoded(values[graph.outputs().front()], quantize::encoding_of(output()));
  }
};

Subject load_subject(const Arguments& arguments, const std::string& name) {
  Subject subject{name, chosen_model(arguments, name)};
  require(!subject.graph.outputs().empty(), "{} has no output", name);
  const Shape& shape = subject.output().shape;
  require(!shape.empty() && std::ranges::max(shape) == element_count(shape),
          "{}: its first output is {}, not one list of scores", name, to_string(shape));
  return subject;
}

/// How many classes come before this one. Of equal scores the lower index does, and NaN is last.
std::size_t rank_of(std::span<const double> scores, std::size_t index) {
  if (std::isnan(scores[index])) return scores.size() + 5;
  std::size_t rank = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    rank += scores[i] > scores[index] || (scores[i] == scores[index] && i < index) ? 1 : 0;
  }
  return rank;
}

struct Tally {
  std::int64_t samples = 0;
  std::int64_t top1 = 0;
  std::int64_t top5 = 0;
  std::int64_t agreed = 0;  ///< With the last subject's best class.
};

/// Each sample's class, and its place in that.
using Work = std::vector<std::pair<std::size_t, std::size_t>>;

Work find_samples(std::span<Subject> subjects, std::span<const Class> classes,
                  const PictureFormat& format) {
  Work work;
  for (std::size_t group = 0; group < classes.size(); ++group) {
    for (Subject& subject : subjects) {
      subject.samples.push_back(
          samples_in(classes[group].folder, inputs_of(subject.graph), format));
    }
    const std::size_t count = subjects.front().samples[group].count;
    require(subjects.back().samples[group].count == count,
            "the two models take inputs of different sizes");
    for (std::size_t i = 0; i < count; ++i) work.emplace_back(group, i);
  }
  return work;
}

std::vector<Tally> tally(std::span<const Subject> subjects, std::span<const Class> classes,
                         const Work& work) {
  std::vector<Tally> tallies(subjects.size());
  ProgressLine progress;
  std::mutex mutex;
  double done = 0;
  parallel_for(work.size(), [&](std::size_t k) {
    const auto [group, sample] = work[k];
    std::vector<std::vector<double>> scores;
    for (const Subject& subject : subjects) scores.push_back(subject.scores(group, sample));
    const std::size_t best = std::ranges::max_element(scores.back()) - scores.back().begin();
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      const std::size_t rank = rank_of(scores[i], classes[group].index);
      ++tallies[i].samples;
      tallies[i].top1 += rank < 1 ? 1 : 0;
      tallies[i].top5 += rank < 5 ? 1 : 0;
      tallies[i].agreed += rank_of(scores[i], best) == 0 ? 1 : 0;
    }
    progress.update(++done / static_cast<double>(work.size()), "evaluating");
  });
  return tallies;
}

/// The options that say how a sample is scored.
std::vector<Option> scoring_options() {
  return joined({{{"reference", "MODEL", "also tell how often this model has the same best class"}},
                 picture_options(),
                 {arithmetic_option(), dim_option(), custom_option()}});
}

/// Each is this command for some files of one class, so a sample travels to one worker only.
std::vector<Job> jobs_for(const Arguments& arguments, const Subject& subject,
                          std::span<const Class> classes) {
  constexpr std::size_t kGroupsInJob = 64;
  Job common{.words = {"evaluate", "--json=-", "--threads=1"}};
  std::vector<std::string> names{subject.name};
  for (const Option& option : scoring_options()) {
    for (const std::string& value : arguments.texts(option.name)) {
      common.words.push_back(fmt::format("--{}{}{}", option.name, value.empty() ? "" : "=", value));
      if (std::error_code none; fs::is_regular_file(value, none)) names.push_back(value);
    }
  }
  common.files = NamedFiles().of(names);

  std::vector<Job> jobs;
  for (const auto& [folder, index] : classes) {
    const auto groups = sample_groups(folder, inputs_of(subject.graph));
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (i % kGroupsInJob == 0) {
        Job& job = jobs.emplace_back(common);
        job.words.insert(job.words.end(), {"--data=" + folder.string(),
                                           fmt::format("--class={}", index), "--", subject.name});
        job.places = {folder};
      }
      std::ranges::copy(groups[i], std::back_inserter(jobs.back().files));
    }
  }
  return jobs;
}

std::vector<Tally> tally_on(const Cluster& cluster, std::span<const Job> jobs,
                            std::size_t subjects) {
  std::vector<Tally> tallies(subjects);
  ProgressLine progress;
  double done = 0;
  run_on_cluster(cluster, jobs, [&](const ProcessResult& process) {
    require(!process.exited_with(2), "{}", process.complaint());
    require(process.exited_with(0), "a worker's mlasim {}: {}", process.describe(),
            process.complaint());
    const Sheet models = parse_sheet(process.out, "models");
    for (std::size_t i = 0; i < subjects; ++i) {
      const double samples = number_in(models.at(i)["samples"]).value_or(0);
      const auto count = [&](const char* share) {
        return std::llround(number_in(models[i][share]).value_or(0) * samples);
      };
      tallies[i].samples += std::llround(samples);
      tallies[i].top1 += count("top1");
      tallies[i].top5 += count("top5");
      tallies[i].agreed += count("agreement");
    }
    progress.update(++done / static_cast<double>(jobs.size()), "evaluating");
    return true;
  });
  return tallies;
}

ExitStatus evaluate(const Arguments& arguments) {
  const Destinations files(arguments, {"json"});
  const fs::path data = arguments.required_text("data");
  configure_host(arguments);
  load_custom_operators(arguments);
  std::vector<Subject> subjects = {load_subject(arguments, arguments.operand())};
  if (const auto name = arguments.text("reference")) {
    subjects.push_back(load_subject(arguments, *name));
  }
  const std::int64_t scores = element_count(subjects.front().output().shape);
  require(element_count(subjects.back().output().shape) == scores,
          "{} has {} classes, but {} has {}", subjects.front().name, scores, subjects.back().name,
          element_count(subjects.back().output().shape));

  const std::optional<std::int64_t> only = arguments.integer("class", 0, scores - 1);
  const std::vector<Class> classes =
      only ? std::vector{Class{data, static_cast<std::size_t>(*only)}} : classes_in(data, scores);
  const Work work = find_samples(subjects, classes, chosen_picture_format(arguments));
  const std::optional<Cluster> cluster = chosen_cluster(arguments);
  const std::vector<Tally> tallies =
      cluster ? tally_on(*cluster, jobs_for(arguments, subjects.front(), classes), subjects.size())
              : tally(subjects, classes, work);

  const auto share = [&](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(work.size());
  };
  Sheet sheet;
  std::string text;
  for (const auto& [samples, top1, top5, agreed] : tallies) {
    const std::string& name = subjects[sheet.size()].name;
    const bool compares = sheet.size() + 1 < subjects.size();
    sheet.push_back({{{"model", name},
                      {"samples", samples},
                      {"top1", share(top1)},
                      {"top5", share(top5)},
                      {"agreement", compares ? Cell(share(agreed)) : Cell()}}});
    text += fmt::format("{}: top-1 {:.2f}%, top-5 {:.2f}% of {} samples", printable(name),
                        100 * share(top1), 100 * share(top5), samples);
    if (compares) {
      text += fmt::format("; agrees with the reference on {:.2f}%", 100 * share(agreed));
    }
    text += '\n';
  }
  if (!files.take_standard_output()) std::cout << text;
  files.write("json", [&](std::ostream& out) { out << json_text({{"models", sheet}}); });
  return ExitStatus::kSuccess;
}

}  // namespace

Command evaluate_command() {
  const std::vector<Option> own = {
      {"data", "DIR", "a folder of samples for each class (required)"},
      {"class", "N", "DIR itself holds the samples, which are all of this class"},
      {"threads", "N", "host threads (default one for each core)"},
      scheduler_option(),
      {"json", "FILE", "write the report as JSON too; with -, instead of the text"}};
  return {.name = "evaluate",
          .operand = "MODEL",
          .summary = "Gives a classifier's top-1 and top-5 over a data set.",
          .options = joined({own, scoring_options()}),
          .run = evaluate};
}

}  // namespace mlasim::cli
