# The wheel. The prefix is site-packages, where mlasim/lib gets the plug-ins and the shared libraries.
# The program goes to the environment's bin as it is, so that starting it starts no Python.
if(NOT TARGET mlasim_python)
  message(FATAL_ERROR "The module needs nanobind and the headers of Python 3.11 or later")
endif()
set(libraries mlasim/lib)

# From bin to site-packages: in a virtual environment or under --user, where that is in lib64, in
# Debian's /usr/local, and under --target.
get_directory_property(major DIRECTORY ../sim/python DEFINITION Python_VERSION_MAJOR)
get_directory_property(minor DIRECTORY ../sim/python DEFINITION Python_VERSION_MINOR)
set(python python${major}.${minor})
set(sites lib/${python}/site-packages lib64/${python}/site-packages lib/${python}/dist-packages .)
list(TRANSFORM sites REPLACE "(.+)" "$ORIGIN/../\\1/${libraries}")
set_inherited_rpath(mlasim ${sites})
set_inherited_rpath(mlasim_python $ORIGIN/lib)

install(TARGETS mlasim DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS mlasim_python DESTINATION mlasim)
install_plugins(${libraries})
install_shell_support(${SKBUILD_DATA_DIR}/share)

# A wheel cannot hold links, so each library is copied under the name that it is loaded by.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES
    EXECUTABLES $<TARGET_FILE:mlasim>
    MODULES $<TARGET_FILE:mlasim_python>
    PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+|z)\\.so"
    RESOLVED_DEPENDENCIES_VAR found)
  foreach(library ${found})
    cmake_path(GET library FILENAME name)
    file(REAL_PATH "${library}" file)
    file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/mlasim/lib" RENAME ${name})
  endforeach()
]])

# The notices of those, and of what is linked statically. A host that is not Debian has none here.
set(notices ${SKBUILD_METADATA_DIR}/licenses)
foreach(package libboost1.81-dev libflatbuffers-dev libfmt-dev libmlir-22-dev libonnx-dev
    libprotobuf-dev libsleef-dev libstb-dev libsystemc-dev libtomlplusplus-dev verilator)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${notices}/${package} OPTIONAL)
endforeach()
file(GLOB nanobind_notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
# The hash table inside nanobind has its notice only in its header.
install(FILES ${nanobind_notice} ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h
  DESTINATION ${notices}/nanobind OPTIONAL)
