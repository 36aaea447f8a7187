rafter_library(session OPTIMIZED PUBLIC rafter_network PRIVATE SQLiteCpp SQLite::SQLite3)
