# An object library, so that the scratch environment is set up even in a test that calls none of it.
add_library(rafter_test_support OBJECT support.cpp support.h)
target_link_libraries(rafter_test_support PUBLIC rafter_base GTest::gmock)
target_compile_options(rafter_test_support PRIVATE -O0)
target_compile_definitions(rafter_test_support PRIVATE
    RAFTER_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data" RAFTER_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
