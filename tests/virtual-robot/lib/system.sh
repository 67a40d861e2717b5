# shellcheck shell=bash
# The guest's operating system: kernel, initramfs and root folder.

# apt takes no dependency from backports unasked.
userland=(busybox-static dropbear-bin libstdc++6
    {adbd,android-lib{base,boringssl,cutils,log}}"/${release:?}-backports")
boot_modules=(virtio_mmio virtio_blk crc32c_generic ext4)
later_modules=(virtio_net dummy_hcd libcomposite usb_f_fs usb_f_acm)

# copy_modules KERNEL_FOLDER ROOT MODULE... copies them with those that they need.
copy_modules() {
    local version
    version=$(ls "$1/lib/modules")
    [[ -f $1/lib/modules/$version/modules.dep ]] || depmod -b "$1" "$version"
    modprobe -C /dev/null -d "$1" -S "$version" --show-depends -a "${@:3}" |
        sed -n 's|^insmod .*/\(lib/modules/[^ ]*\).*|\1|p' | sort -u |
        (cd "$1" && xargs cp --parents -t "$2" "lib/modules/$version"/modules.{order,builtin}*)
    depmod -b "$2" "$version"
}

make_initramfs() {
    local kernel=$1 root=$2 output=$3 folder=$3.d
    mkdir -p "$folder"/{bin,dev}
    cp "$root/bin/busybox" "$folder/bin"
    cp "${here:?}/guest/init" "$folder"
    copy_modules "$kernel" "$folder" "${boot_modules[@]}"
    (cd "$folder" && find . | cpio --quiet -o -H newc -R 0:0) >"$output"
    rm -r "$folder"
}

make_system() {
    local root=$1/root kernel=$1/kernel kernel_package
    kernel_package=$(guest_apt armhf apt-cache depends linux-image-armmp |
        awk '$1 == "Depends:" { print $2 }')
    unpack_packages armhf no-deps "$kernel_package" "$kernel"
    unpack_packages armhf with-deps "${userland[@]}" "$root"

    mkdir -p "$root"/{data,dev,etc/ssh,proc,run,sys,tmp}
    cp -r "$here/guest/root/." "$root"
    ln -s /proc/mounts "$root/etc/mtab"
    copy_modules "$kernel" "$root" "${later_modules[@]}"
    make_initramfs "$kernel" "$root" "$1/initramfs"
    mv "$kernel"/boot/vmlinuz-* "$1/vmlinuz"
    rm -r "$kernel"
}

system_folder() {
    cached "system-$(digest_files guest lib/packages.sh lib/system.sh)" make_system
}
