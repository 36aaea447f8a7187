add_subdirectory(cli)

add_executable(rafter main.cpp)
target_link_libraries(rafter PRIVATE rafter_cli)
if(RAFTER_WINDOW)
    add_subdirectory(gui)
    target_link_libraries(rafter PRIVATE rafter_gui)
    target_compile_definitions(rafter PRIVATE RAFTER_WINDOW)
endif()
