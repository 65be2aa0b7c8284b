find_package(pugixml REQUIRED)

rowcall_library(format USES core http schedule LINKS pugixml::pugixml)
