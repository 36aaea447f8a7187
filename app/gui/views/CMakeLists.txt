rafter_library(views PUBLIC rafter_plot PRIVATE Qt6::Concurrent)
set_target_properties(rafter_views PROPERTIES AUTOMOC ON)
