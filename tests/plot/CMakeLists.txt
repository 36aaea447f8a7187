rafter_test(plot LINK rafter_plot rafter_session rafter_advice Qt6::Svg Qt6::Test RUNS rafter)
