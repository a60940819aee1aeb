# Compiles a library's sources in batches. Apart, each parses the same headers and instantiates the same
# templates, which is nearly half of its time.
#
# Sources that share a batch also share their anonymous namespaces. So two are joined only if neither
# spells a name that the other declares there, and they have the same using-directives. That is decided
# when CMake configures: if an edit makes two names clash, configure again.
option(MLASIM_UNITY "Compile sources in batches, which speeds a full build and slows a small one" ON)
set(MLASIM_MOST_IN_A_BATCH 10)

# Sets `code` to a source without its comments and strings, and `names` to what its anonymous
# namespaces declare: the last word before a bracket, in each line there that is not indented.
function(read_private_names source)
  file(READ ${source} text)
  string(REGEX REPLACE "\"[^\"\n]*\"|//[^\n]*|\\[\\[[a-z_:]+\\]\\] " "" text "${text}")
  # None of these may stay, since they mean something in a list.
  string(REGEX REPLACE "[][;{=@\\]" "(" text "${text}")
  string(REGEX REPLACE "\n} +\n" "\n@" marked "${text}")
  string(REGEX MATCHALL "\nnamespace \\([^@]*" private "${marked}")
  string(REGEX MATCHALL "\n[A-Za-z][^(\n]*" found "${private}")
  list(FILTER found EXCLUDE REGEX "^\n(namespace|template|using (enum|namespace))")
  list(TRANSFORM found REPLACE "( final)? : .*| $" "")
  list(FILTER found INCLUDE REGEX " [A-Za-z0-9_]+$")
  list(TRANSFORM found REPLACE "^.* " "")
  set(names "${found}" PARENT_SCOPE)
  set(code "${text}" PARENT_SCOPE)
endfunction()

# Sets `result` to whether `code` has any of `names` as a word, other than as a member.
function(mentions code names result)
  list(JOIN names "|" any)
  set(${result} FALSE PARENT_SCOPE)
  if(names AND code MATCHES "[^.A-Za-z0-9_](${any})[^A-Za-z0-9_]")
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()

function(compile_in_batches target)
  if(NOT MLASIM_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes any included file for a header, whose classes may have no member of a private type.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  foreach(source ${sources})
    read_private_names(${source})
    # What these bring in is not spelled out. That of the element types is nearly everywhere.
    string(REGEX MATCHALL "\nusing (enum|namespace) [^(]*" usings "${code}")
    list(FILTER usings EXCLUDE REGEX "ElementType$")
    foreach(batch RANGE ${count})
      list(LENGTH members_${batch} size)
      if(size EQUAL MLASIM_MOST_IN_A_BATCH
          OR (size GREATER 0 AND NOT "${usings}" STREQUAL "${usings_${batch}}"))
        continue()
      endif()
      mentions("${code}" "${names_${batch}}" takes_theirs)
      mentions("${code_${batch}}" "${names}" takes_ours)
      if(NOT takes_theirs AND NOT takes_ours)
        list(APPEND members_${batch} ${source})
        set(usings_${batch} "${usings}")
        list(APPEND names_${batch} ${names})
        string(APPEND code_${batch} "${code}")
        set_source_files_properties(${source} TARGET_DIRECTORY ${target}
          PROPERTIES UNITY_GROUP ${batch})
        break()
      endif()
    endforeach()
  endforeach()
endfunction()
