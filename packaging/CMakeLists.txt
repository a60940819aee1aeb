# What is installed. scikit-build-core defines SKBUILD, and gets the wheel's layout instead.
include(GNUInstallDirs)
include(plugins.cmake)

# Installs the manual page and the completion scripts where man and the shells look for them.
function(install_shell_support share)
  set(scripts ${PROJECT_SOURCE_DIR}/sim/cli/completion)
  install(FILES ${PROJECT_BINARY_DIR}/mlasim.1 DESTINATION ${share}/man/man1)
  install(FILES ${scripts}/mlasim.bash DESTINATION ${share}/bash-completion/completions RENAME mlasim)
  install(FILES ${scripts}/mlasim.zsh DESTINATION ${share}/zsh/vendor-completions RENAME _mlasim)
  install(FILES ${scripts}/mlasim.fish DESTINATION ${share}/fish/vendor_completions.d)
endfunction()

if(SKBUILD)
  include(wheel.cmake)
else()
  include(prefix.cmake)
  include(debian.cmake)
endif()
