find_package(RapidJSON REQUIRED)
find_package(utf8cpp REQUIRED)
rafter_library(base OPTIMIZED PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(rafter_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})

# The assembler includes each file as it is, which is far quicker than compiling arrays of numbers.
set(resource_dir "${PROJECT_SOURCE_DIR}/resources")
file(GLOB_RECURSE resource_paths CONFIGURE_DEPENDS RELATIVE "${resource_dir}" "${resource_dir}/*")
set(blobs "")
set(entries "")
foreach(path IN LISTS resource_paths)
    string(MAKE_C_IDENTIFIER "rafter_${path}" symbol)
    # The hash makes this source, and so the compiler cache's key, change with the file.
    file(MD5 "${resource_dir}/${path}" hash)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${resource_dir}/${path}")
    string(APPEND blobs "RESOURCE(${symbol}, \"${resource_dir}/${path}\", \"${hash}\")\n")
    string(APPEND entries "        {\"${path}\", {${symbol}, ${symbol}_end}},\n")
endforeach()
configure_file(embedded.cpp.in embedded.cpp @ONLY)
add_library(rafter_embedded STATIC "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
target_link_libraries(rafter_embedded PRIVATE rafter_settings)
set_target_properties(rafter_embedded PROPERTIES UNITY_BUILD OFF)
# Link-time optimization cannot see the symbols that the assembler defines.
target_compile_options(rafter_embedded PRIVATE -fno-lto)
target_link_libraries(rafter_base PRIVATE rafter_embedded)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RAFTER_VERSION="${PROJECT_VERSION}")
# Its loops visit every byte of a trace, and only -O3 vectorizes and inlines them.
set_source_files_properties(json_parser.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
