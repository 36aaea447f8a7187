rafter_library(session OPTIMIZED PUBLIC rafter_protocol PRIVATE SQLiteCpp SQLite::SQLite3)
