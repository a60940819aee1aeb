#pragma once

// The .mla file.

#include <filesystem>

#include "isa/program/program.hpp"

namespace mlasim {

/// The latest. Earlier ones still load, and a program is saved in the earliest that can hold it.
constexpr std::uint32_t kBinaryVersion = 2;

/// The earliest version, of the file and of assembly alike, that can hold `program`.
int format_version(const Program& program);

/// Whether `file` starts as an .mla file of any version does.
bool is_program(const SharedBytes& file);

void save_program(const Program& program, const std::filesystem::path& path);

/// The result is verified for its own machine. Constants stay in the file until they are loaded,
/// and a damaged one is refused then.
Program load_program(const std::filesystem::path& path);

}  // namespace mlasim
