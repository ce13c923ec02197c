# Whether an account exists.
# shellcheck shell=sh

# print_account NAME: getent's exit codes for the user and for the group.
print_account() {
    for _database in passwd group; do
        getent "$_database" "$1" >/dev/null
        echo $?
    done
}
