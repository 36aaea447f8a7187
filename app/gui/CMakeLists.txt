rafter_library(gui PUBLIC rafter_plot rafter_targets Qt6::Widgets PRIVATE Qt6::Svg)
file(GLOB parts CONFIGURE_DEPENDS */*.cpp */*.h)
target_sources(rafter_gui PRIVATE ${parts})
set_target_properties(rafter_gui PROPERTIES AUTOMOC ON)
