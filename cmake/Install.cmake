# A wheel holds the Python package with all libraries inside it. Any other installation has the
# usual bin, include and lib, and the Python package, if built, in python/.

if(SKBUILD)
  set(python_dir deltaic)
  set(library_dir deltaic/lib)
  set(bundle_dir deltaic/lib)
  set(license_dir deltaic/licenses)
else()
  set(python_dir python/deltaic)
  set(library_dir lib)
  set(bundle_dir lib/deltaic)
  set(license_dir share/deltaic/licenses)
endif()

function(deltaic_install target destination)
  set(rpath "")
  foreach(folder IN ITEMS ${library_dir} ${bundle_dir})
    file(RELATIVE_PATH relative "/${destination}" "/${folder}")
    list(APPEND rpath "$ORIGIN/${relative}")
  endforeach()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${rpath}")
  install(TARGETS ${target} DESTINATION ${destination})
endfunction()

deltaic_install(deltaic ${library_dir})
install(PROGRAMS ${DELTAIC_BUNDLED_LIBRARIES} DESTINATION ${bundle_dir})
install(DIRECTORY "${DELTAIC_DEPS_DIR}/licenses/" DESTINATION ${license_dir} OPTIONAL)

if(DELTAIC_PYTHON)
  deltaic_install(_native ${python_dir})
  install(DIRECTORY python/deltaic/ DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
endif()

if(NOT SKBUILD)
  deltaic_install(deltaic_cli bin)
  install(PROGRAMS "${DELTAIC_DEPS_DIR}/lib/libduckdb.so" DESTINATION ${bundle_dir})
  install(DIRECTORY include/ DESTINATION include)
  if(Parquet_FOUND)
    set(DELTAIC_BUNDLES_ARROW OFF)
  else()
    set(DELTAIC_BUNDLES_ARROW ON)
    install(DIRECTORY "${DELTAIC_DEPS_DIR}/include/arrow" DESTINATION include/deltaic/bundled)
  endif()
  include(CMakePackageConfigHelpers)
  configure_package_config_file(cmake/DeltaicConfig.cmake.in DeltaicConfig.cmake
    INSTALL_DESTINATION lib/cmake/Deltaic)
  write_basic_package_version_file(DeltaicConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(FILES "${PROJECT_BINARY_DIR}/DeltaicConfig.cmake"
                "${PROJECT_BINARY_DIR}/DeltaicConfigVersion.cmake"
          DESTINATION lib/cmake/Deltaic)
endif()
