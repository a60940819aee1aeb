find_library(SLEEF_LIBRARY sleef REQUIRED)
find_package(tomlplusplus REQUIRED)

mlasim_library(core
  USES fmt::fmt
  PRIVATE Boost::headers Threads::Threads tomlplusplus::tomlplusplus ${SLEEF_LIBRARY})
