# shellcheck shell=bash
# One running robot. The current folder is its state folder, which also keeps socket paths short.

boot_deadline_s=300

# A stale pid may have gone to another process; only our QEMU has our pid file's name in its command.
qemu_pid() {
    local pid
    pid=$(cat qemu.pid 2>/dev/null) && grep -qszxF "$PWD/qemu.pid" "/proc/$pid/cmdline" && echo "$pid"
}

is_running() {
    qemu_pid >/dev/null
}

# Gives QEMU's monitor one command and prints the answer, which lies between two prompts.
monitor() {
    echo "$*" | socat -t 60 - UNIX-CONNECT:monitor | tr -d '\r' | sed '1d; /^(qemu)/d'
}

# An emulated key exchange takes a second, so commands share a connection, which ends with QEMU.
guest_ssh() {
    ssh -F ssh_config -o ControlMaster=auto -o ControlPersist=yes -o ControlPath=ssh_master \
        -o LogLevel=error robot "$@"
}

make_keys() {
    rm -f id_ed25519 host_key
    ssh-keygen -q -t ed25519 -N '' -C virtual-robot -f id_ed25519
    ssh-keygen -q -t ed25519 -N '' -C virtual-robot -f host_key
}

# make_disks FOLDER[:GUEST_FOLDER]... lays the folders over each other to make the root disk.
make_disks() {
    local layer target size_mb
    rm -rf root root.img data.img
    for layer; do
        target=root/
        [[ $layer != *:/* ]] || target=root/${layer##*:/}
        mkdir -p "$target"
        cp -RP --preserve=mode --remove-destination "${layer%:/*}/." "$target"
    done
    cp id_ed25519.pub host_key root/etc/ssh
    chmod -R u+w,a+rX root
    size_mb=$(du -sm root | awk '{ print int($1 * 1.3) + 32 }')
    mke2fs -q -t ext4 -b 4096 -O ^has_journal -d root root.img "${size_mb}M" >/dev/null
    mke2fs -q -t ext4 -b 4096 -J size=4 data.img 512M >/dev/null
    rm -rf root
}

# make_snapshot SYSTEM_FOLDER pmu|no-pmu CORES QEMU_OPTION... FOLDER boots a board without disks, and
# saves its state while guest/init waits for them.
make_snapshot() (
    local folder=${*: -1} board=("${@:4:$#-4}") per_cpu=1 irq=7 level_high=4
    say "booting the kernel, to keep for later starts"
    cd "$folder" || exit
    qemu-system-arm "${board[@]}" -machine dumpdtb=robot.dtb 2>/dev/null
    # QEMU emulates the PMU but describes it to 64-bit guests only. Editing the tree also packs it,
    # without which it is too large for the kernel.
    fdtput -p robot.dtb /pmu interrupts $per_cpu $irq $((((1 << $3) - 1) << 8 | level_high))
    [[ $2 == no-pmu ]] || fdtput -t s robot.dtb /pmu compatible arm,cortex-a7-pmu
    trap halt EXIT
    run_qemu "${board[@]}" -dtb robot.dtb
    await_console 'init: waiting' 1
    monitor 'migrate_set_parameter max-bandwidth 10G'
    monitor "migrate \"exec:cat >${folder@Q}/memory\""
    until monitor info migrate | grep -E 'status: (completed|failed)' >outcome; do sleep 0.05; done
    [[ $(<outcome) == *completed && -s memory ]] || die "QEMU could not save the board's state"
)

run_qemu() {
    qemu-system-arm "$@" -daemonize -pidfile "$PWD/qemu.pid" -serial file:console.log \
        -monitor unix:monitor,server=on,wait=off </dev/null 8>&- 9>&-
}

# launch SYSTEM_FOLDER pmu|no-pmu CORES [QEMU_OPTION...]
launch() {
    local snapshot disk=if=none,format=raw,cache=unsafe,file=${PWD//,/,,}
    local board=(-machine "virt,highmem=off" -cpu cortex-a7 -smp "$3" -m 512 "${@:4}"
        -nodefaults -display none -kernel "$1/vmlinuz" -initrd "$1/initramfs"
        -append "console=ttyAMA0 quiet cryptomgr.notests")
    snapshot=$({ qemu-system-arm --version; declare -f make_snapshot; echo "$2 ${board[*]}"; } | digest)
    snapshot=$(cached "snapshot-$snapshot" make_snapshot "${@:1:3}" "${board[@]}")
    # The guest numbers its disks from the last. Port 0 has the host's kernel choose a free one.
    run_qemu "${board[@]}" -dtb "$snapshot/robot.dtb" -incoming "exec:cat ${snapshot@Q}/memory" \
        -drive "id=data,$disk/data.img" -device virtio-blk-device,drive=data \
        -drive "id=root,$disk/root.img" -device virtio-blk-device,drive=root \
        -netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:5555,hostfwd=tcp:127.0.0.1:0-:22 \
        -device virtio-net-device,netdev=net
    while [[ $(monitor info status) == *inmigrate* ]]; do sleep 0.05; done
    # From now on QEMU holds the disks open, and their space comes back however it ends.
    rm -f root.img data.img
    [[ $(monitor info status) == *running ]] || { halt; die "QEMU could not start from $snapshot"; }
}

host_port() {
    monitor info usernet | awk -v port="$1" '/HOST_FORWARD/ && $6 == port { print $4 }'
}

write_addresses() {
    local ssh_port
    ssh_port=$(host_port 22)
    echo "127.0.0.1:$(host_port 5555)" >address
    echo "ssh://root@127.0.0.1:$ssh_port" >ssh_address
    echo "[127.0.0.1]:$ssh_port $(<host_key.pub)" >known_hosts
    cat >ssh_config <<END
Host robot 127.0.0.1
    HostName 127.0.0.1
    Port $ssh_port
    User root
    IdentityFile "$PWD/id_ed25519"
    IdentitiesOnly yes
    UserKnownHostsFile "$PWD/known_hosts"
    StrictHostKeyChecking yes
    BatchMode yes
END
}

count_on_console() {
    grep -c "^$1" console.log || true
}

# await_console TEXT N waits until the guest has printed TEXT N times.
await_console() {
    local deadline=$((SECONDS + boot_deadline_s))
    until (($(count_on_console "$1") >= $2)); do
        if ! is_running || ((SECONDS > deadline)) || grep -q 'Kernel panic' console.log; then
            tail -n 20 console.log >&2
            halt
            die "the virtual robot did not boot; the end of its console is above"
        fi
        sleep 0.1
    done
}

halt() {
    local pid
    pid=$(qemu_pid) || return 0
    kill -KILL "$pid"
    while is_running; do sleep 0.05; done
    rm -f qemu.pid monitor address ssh_address
}
