mlasim_library(graph USES mlasim::core)

# Nothing here is in an inner loop, and the table's rows compile far faster so.
target_compile_options(mlasim_graph PRIVATE $<$<CONFIG:Release>:-O1>)
