#pragma once

// A file that names classes, in any of the forms that docs/pipeline.md lists.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlasim {

/// By class.
using Labels = std::vector<std::string>;

/// Refuses a file that has none.
Labels labels_of(std::string_view text);

/// Drops the first label if it is one more than `classes`, and a usual name for the class of no
/// object. Returns whether it did.
bool drop_background(Labels& labels, std::int64_t classes);

/// For labels whose number is none of the network's `class_counts`.
[[noreturn]] void refuse_labels(const Labels& labels, std::span<const std::int64_t> class_counts);

}  // namespace mlasim
