# What the running kernel has built in, has loaded and could load.
# shellcheck shell=sh

# probe_kernel_modules MODULES OPTIONS: names with "|" between them, and lines of "CONFIG_NAME=".
probe_kernel_modules() {
    read -r _release </proc/sys/kernel/osrelease
    _folder=/lib/modules/$_release
    emit module-folder 0 "$_folder"
    listing "$_folder/modules.dep"
    if [ -f "$_folder/modules.dep" ]; then
        run_here 5 module-index grep -sHoE "/($1)\\.ko" "$_folder/modules.builtin" "$_folder/modules.dep"
    fi
    # The places where kubeadm looks.
    for _config in "/boot/config-$_release" "$_folder/config" /proc/config.gz "/usr/src/linux-$_release/.config" \
        /usr/src/linux/.config "/usr/lib/ostree-boot/config-$_release" "/usr/lib/kernel/config-$_release" \
        "/usr/src/linux-headers-$_release/.config" "$_folder/build/.config" ''; do
        [ ! -f "$_config" ] || break
    done
    emit kernel-config-path 0 "$_config"
    [ -z "$_config" ] || run_here 5 kernel-config print_kernel_options "$2" "$_config"
    file /proc/cmdline /proc/sys/kernel/modules_disabled
    files '/etc/modprobe.d/*.conf'
}

print_kernel_options() {
    case $2 in
    *.gz) gzip -dc "$2" | grep -F "$1" ;;
    *) grep -F "$1" "$2" ;;
    esac
}
