set(programs rafter rafter-cpu)
if(TARGET rafter-cuda)
    list(APPEND programs rafter-cuda)
endif()

add_custom_command(
    OUTPUT rafter.1 rafter.bash
    COMMAND rafter manual > rafter.1
    COMMAND rafter completion bash > rafter.bash
    DEPENDS rafter
    COMMENT "Writing the man page and the shell completion")
add_custom_target(programs ALL DEPENDS ${programs} rafter.1 rafter.bash)

set(share "${CMAKE_INSTALL_DATADIR}")
install(TARGETS ${programs})
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/rafter.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/rafter.bash" DESTINATION "${share}/bash-completion/completions" RENAME rafter)
install(FILES rafter.desktop DESTINATION "${share}/applications")
install(FILES app.rafter.Rafter.metainfo.xml DESTINATION "${share}/metainfo")
install(FILES rafter-mime.xml DESTINATION "${share}/mime/packages" RENAME rafter.xml)
install(FILES ../resources/icons/rafter.svg DESTINATION "${share}/icons/hicolor/scalable/apps")
install(FILES copyright ../LICENSE ../README.md ../CONTRIBUTING.md DESTINATION "${share}/doc/rafter")
# These examples are links into resources/ in the source, and would point nowhere once installed.
install(DIRECTORY ../docs DESTINATION "${share}/doc/rafter" REGEX "/(h100.jsonl|resnet50-cpu.json)$" EXCLUDE)
install(FILES ../resources/examples/h100.jsonl ../resources/examples/resnet50-cpu.json
        DESTINATION "${share}/doc/rafter/docs/examples")
