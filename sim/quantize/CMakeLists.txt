mlasim_library(quantize USES mlasim::graph mlasim::machine PRIVATE mlasim::golden)
