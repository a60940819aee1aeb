find_package(ZLIB REQUIRED)

mlasim_library(trace
  USES mlasim::explore
  PRIVATE Boost::json Boost::program_options ZLIB::ZLIB)
