#!/bin/sh
# Keeps the recorder on a robot. The host sends this as a command, without its comments; it must
# fit one old ADB message and run in busybox 1.23. Its last line of output is the answer.
#
#   find MD5           "found PATH" if that recorder is in place, else "missing PATH"
#   install MD5 UPLOAD "found PATH", once the upload has become that recorder
#   clean              "clean", or "busy" while a recording runs
exec 2>&1
umask 077
PATH=$PATH:/usr/sbin:/sbin

# Every writable mount of the robot is noexec, so root gets a tmpfs of its own. A mount point cannot
# be renamed and this one admits only root, so no other user can swap the recorder.
point=$(cd /run && pwd -P)/victor-profiler
# For a login that may not mount.
home=$HOME/.victor-profiler

is_root() {
    [ "$(id -u)" = 0 ]
}

is_own() {
    [ "$(stat -c %u "$1" 2>/dev/null)" = "$(id -u)" ]
}

is_mounted() {
    grep -q "^victor-profiler $point tmpfs " /proc/mounts
}

# Of two at once, only the one who makes the folder mounts: a second mount would hide the first.
mount_own() {
    is_mounted && return
    [ ! -L "$point" ] || return
    if ! mkdir "$point" 2>/dev/null; then
        for _ in 1 2 3 4 5; do
            [ -d "$point" ] || break
            sleep 1
            is_mounted && return
        done
    fi
    mount -t tmpfs -o size=16m,mode=0700,nosuid,nodev victor-profiler "$point"
    is_mounted && return
    rmdir "$point"
    return 1
}

can_run_programs_here() {
    echo "#!/bin/sh" >probe.$$ && chmod 700 probe.$$ && ./probe.$$ 2>/dev/null
    set -- $?
    rm -f probe.$$
    return "$1"
}

enter() {
    if is_root && mount_own; then
        cd "$point" || exit
    elif ! { mkdir -p "$home" && cd "$home" && is_own . && can_run_programs_here; }; then
        rmdir "$home" 2>/dev/null
        echo "This login can neither mount $point nor run programs in its home. Log in as root"
        exit
    fi
}

has_sum() {
    [ -f "$2" ] && [ "$(md5sum <"$2")" = "$1  -" ]
}

# Versions live side by side under their sums. The four that were used last stay.
answer() {
    name=vicprof-record-$1
    if has_sum "$1" "$name"; then
        touch "$name"
        ln -sf "$name" vicprof-record 2>/dev/null
        echo "found $PWD/$name"
    else
        # shellcheck disable=SC2012 # the names are ours, and find cannot sort
        ls -t vicprof-record-* 2>/dev/null | tail -n +4 | while read -r old; do rm -f "$old"; done
        echo "missing $PWD/$name"
    fi
}

# Renamed into place, since a running program cannot be overwritten.
install_upload() {
    if ! has_sum "$1" "$2"; then
        rm -f "$2"
        echo "The upload arrived damaged, or md5sum is missing"
        exit
    fi
    chmod 700 "$2" && mv -f "$2" "vicprof-record-$1" && answer "$1"
}

refuse_if_recording() {
    [ "$("$1/vicprof-record" busy 2>/dev/null)" = busy ] || return 0
    echo busy
    exit
}

clean() {
    if is_own "$home"; then
        refuse_if_recording "$home"
        rm -r "$home" || exit
    fi
    while is_root && is_mounted; do
        refuse_if_recording "$point"
        # Someone may be listing processes just now.
        umount "$point" || { sleep 2 && umount "$point"; } || exit
    done
    if is_root && [ -d "$point" ]; then
        rmdir "$point" || exit
    fi
    echo clean
}

# In a subshell, so that the answer counts and not an exit status, which old ADB cannot carry.
(
    case $1 in
    find) enter && answer "$2" ;;
    install) enter && install_upload "$2" "$3" ;;
    clean) clean ;;
    esac
) || true
