mlasim_library(cosim USES mlasim::trace PRIVATE Boost::json ${CMAKE_DL_LIBS})
