add_test(NAME manual.CommandsAndLinks COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" "${PROJECT_BINARY_DIR}")
add_test(NAME manual.FaultsAreFound COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/test_run_manual.py")
set_tests_properties(manual.CommandsAndLinks manual.FaultsAreFound PROPERTIES TIMEOUT 900)
# It also passes on a busy machine, but takes three times as long, as Rafter measures again.
set_tests_properties(manual.CommandsAndLinks PROPERTIES RUN_SERIAL ON)
