find_package(SQLite3 REQUIRED)
find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)

rowcall_library(state USES core db LINKS ${SQLITECPP_LIBRARY} SQLite::SQLite3)
