# The checks that a user's own profile adds.
# shellcheck shell=sh

# site_command TEXT: one of the commands that are printed below as "from the profile".
site_command() {
    sh -c "$1"
}
