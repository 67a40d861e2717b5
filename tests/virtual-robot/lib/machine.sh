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

# QEMU emulates the PMU but describes it to 64-bit guests only.
make_pmu_device_tree() {
    local cores=$1 per_cpu=1 irq=7 level_high=4
    qemu-system-arm "${@:2}" -machine dumpdtb=robot.dtb 2>/dev/null
    fdtput -p -t s robot.dtb /pmu compatible arm,cortex-a7-pmu
    fdtput robot.dtb /pmu interrupts $per_cpu $irq $((((1 << cores) - 1) << 8 | level_high))
}

# launch SYSTEM_FOLDER CORES pmu|no-pmu KERNEL_ARGUMENTS [QEMU_OPTION...]
launch() {
    local board=(-machine "virt,highmem=off" -cpu cortex-a7 -smp "$2" -m 512 -nodefaults -display none)
    if [[ $3 == pmu ]]; then
        make_pmu_device_tree "$2" "${board[@]}"
        board+=(-dtb robot.dtb)
    fi
    # The guest numbers its disks from the last. Port 0 has the host's kernel choose a free one.
    qemu-system-arm "${board[@]}" "${@:5}" -daemonize -pidfile "$PWD/qemu.pid" \
        -kernel "$1/vmlinuz" -initrd "$1/initramfs" \
        -append "console=ttyAMA0 quiet cryptomgr.notests $4" \
        -drive if=none,id=data,format=raw,cache=unsafe,file=data.img -device virtio-blk-device,drive=data \
        -drive if=none,id=root,format=raw,cache=unsafe,file=root.img -device virtio-blk-device,drive=root \
        -netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:5555,hostfwd=tcp:127.0.0.1:0-:22 \
        -device virtio-net-device,netdev=net \
        -serial file:console.log -monitor unix:monitor,server=on,wait=off </dev/null 8>&-
    # QEMU holds the disks open, and their space comes back however it ends.
    rm -f root.img data.img robot.dtb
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

boot_count() {
    grep -c '^robot: ready' console.log || true
}

# wait_for_boot N waits until the guest has come up N times.
wait_for_boot() {
    local deadline=$((SECONDS + boot_deadline_s))
    until (($(boot_count) >= $1)); do
        if ! is_running || ((SECONDS > deadline)) || grep -q 'Kernel panic' console.log; then
            tail -n 20 console.log >&2
            halt
            die "the virtual robot did not boot; the end of its console is above"
        fi
        sleep 0.2
    done
}

halt() {
    local pid
    pid=$(qemu_pid) || return 0
    kill -KILL "$pid"
    while is_running; do sleep 0.05; done
    rm -f qemu.pid monitor address ssh_address
}
