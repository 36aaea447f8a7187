find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
rafter_library(session OPTIMIZED PUBLIC rafter_protocol PRIVATE SQLiteCpp SQLite::SQLite3)
