rafter_library(plot RECURSE
    PUBLIC rafter_analysis rafter_write Qt6::Widgets
    PRIVATE rafter_advice rafter_observe fmt::fmt QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Svg)
set_target_properties(rafter_plot PROPERTIES AUTOMOC ON)
