rowcall_library(migrate USES core config schedule engine)
