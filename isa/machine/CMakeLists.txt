mlasim_library(machine USES mlasim::core PRIVATE Boost::headers)

# The presets are compiled in, as the initializers of an array of {name, text}.
set(preset_files "")
foreach(preset modalix mlsoc small tile)
  file(READ presets/${preset}.toml text)
  string(APPEND preset_files "PresetFile{\"${preset}\", R\"toml(${text})toml\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets/${preset}.toml)
endforeach()
file(CONFIGURE OUTPUT preset_files.inc CONTENT "@preset_files@" @ONLY)
target_include_directories(mlasim_machine PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
