function __perclst_complete
    set -l partial (commandline -ct)
    set -l matches (perclst --builtin completion fish -- (commandline -opc)[2..] "$partial" 2>/dev/null)
    if set -q matches[1]
        printf '%s\n' $matches
    else
        __fish_complete_path "$partial"
    end
end
complete -c perclst -f -a '(__perclst_complete)'
