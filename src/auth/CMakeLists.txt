rowcall_library(auth USES core state)
