# Fish completion for mlasim, which itself says what may come next.
function __mlasim_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l lines ($words[1] --complete $words[2..] "$current" 2>/dev/null)
    set -l parts (string split --right --max 1 = -- "$current")
    set -l found $lines[2..]
    switch "$lines[1]"
        case file
            set -a found (__fish_complete_path $parts[-1])
        case directory
            set -a found (__fish_complete_directories $parts[-1])
    end
    string join \n -- (string replace --regex '[^=]*$' '' -- "$current")$found
end
complete --command mlasim --no-files --arguments '(__mlasim_complete)'
