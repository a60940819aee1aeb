#include "kernels/core/error.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace mlasim {

InputError::InputError(const std::string& message)
    : std::runtime_error(boost::replace_all_copy(message, std::string(1, '\0'), "\\x00")) {}

}  // namespace mlasim
