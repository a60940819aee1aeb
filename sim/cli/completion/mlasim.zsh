#compdef mlasim
# Zsh completion for mlasim, which itself says what may come next.
_mlasim() {
  local -a lines candidates
  lines=(${(f)"$(${~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  candidates=("${(@)lines[2,-1]/$'\t'/:}")
  compset -P '*='
  case $lines[1] in
    file) _files ;;
    directory) _files -/ ;;
  esac
  if [[ $lines[2] == *=$'\t'* ]]; then
    _describe mlasim candidates -S ''
  elif (($#lines > 1)); then
    _describe mlasim candidates
  fi
  ((compstate[nmatches]))
}

# Zsh either loads this file as the function's body, or the user sources it.
if [[ $funcstack[1] == _mlasim ]]; then _mlasim "$@"; else compdef _mlasim mlasim; fi
