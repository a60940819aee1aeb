# Bash completion for mlasim, which itself says what may come next.
_mlasim() {
  local word paths candidate words=()
  # Bash breaks words at each of these two signs.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
    if ((${#words[@]})) && [[ $word == [=:] || ${words[-1]} == *[=:] ]]; then
      words[-1]+=$word
    else
      words+=("$word")
    fi
  done

  COMPREPLY=()
  {
    read -r paths
    while IFS=$'\t' read -r candidate _; do COMPREPLY+=("$candidate"); done
  } < <("${1/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null)

  [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
  if [[ $paths == file || $paths == directory ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$paths" -- "$2")
  fi
}
complete -F _mlasim mlasim
