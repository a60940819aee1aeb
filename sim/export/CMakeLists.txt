mlasim_library(export USES mlasim::trace PRIVATE mlasim::golden Boost::json)
