# shellcheck shell=bash
# Folders that are made once, named after what went into them, and shared by every checkout.

cache=$(realpath -m -- "${VP_ROBOT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/victor-profiler-dev}")

# Prints a short digest of its input.
digest() {
    sha256sum | cut -c1-12
}

# digest_files PATH... covers the files' names and contents, wherever the checkout is.
digest_files() {
    (cd "${here:?}" && find "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum) | digest
}

# cached NAME COMMAND... prints the folder NAME, first having `COMMAND... FOLDER` fill it if it is
# missing. It gets its name only when it is complete, so an interrupted run leaves nothing in use.
cached() {
    local folder=$cache/$1
    if [[ ! -d $folder ]]; then
        mkdir -p "$cache"
        (
            flock 9
            [[ ! -d $folder ]] || exit 0
            rm -rf "$folder.partial"
            mkdir "$folder.partial"
            "${@:2}" "$folder.partial" >&2
            mv "$folder.partial" "$folder"
        ) 9>"$folder.lock"
    fi
    echo "$folder"
}
