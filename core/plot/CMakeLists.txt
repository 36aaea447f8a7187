rafter_library(plot RECURSE
    PUBLIC rafter_service Qt6::Widgets
    PRIVATE  fmt::fmt QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Svg)
set_target_properties(rafter_plot PROPERTIES AUTOMOC ON)
