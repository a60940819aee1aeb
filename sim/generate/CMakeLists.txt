mlasim_library(generate USES mlasim::explore PRIVATE Boost::json)
