# What the stages share. A stage is a file NN-name.sh that sources this one. It runs as root under
# `bash -euo pipefail`, with sandcastle in /usr/local/bin and this folder in /opt/check/guest.
# shellcheck shell=bash disable=SC2034

operator=oper
neighbour=neighbour
tests=/opt/check/bin/it
state=/var/lib/guest-check
# `start`, or what the stage gave to reboot_and_continue.
phase=${PHASE:-start}

set -o errtrace
trap 'echo "FAIL: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR

step() { printf '\n-- %s (at %s s)\n' "$*" "$SECONDS"; }
fail() { printf 'FAIL: %s\n' "$*" >&2; exit 1; }

# as_user ACCOUNT COMMAND...: runs a program in the account's home, in a new logind session with
# XDG_RUNTIME_DIR and the user bus. The session ends with the program.
as_user() {
    local account=$1
    shift
    XDG_SESSION_CLASS=user runuser --login --whitelist-environment=XDG_SESSION_CLASS "$account" \
        --command "exec ${*@Q}"
}
as_operator() { as_user "$operator" "$@"; }
as_neighbour() { as_user "$neighbour" "$@"; }

# expect_status STATUS COMMAND...
expect_status() {
    local expected=$1 status=0
    shift
    "$@" || status=$?
    ((status == expected)) || fail "status $status instead of $expected: $*"
}

# expect_output PATTERN COMMAND...: the command succeeds and prints a line that matches.
expect_output() {
    local pattern=$1 output status=0
    shift
    output=$("$@") || status=$?
    echo "$output"
    ((status == 0)) || fail "status $status: $*"
    grep -Eq -- "$pattern" <<<"$output" || fail "no $pattern from: $*"
}

# eventually COMMAND...: waits up to two minutes for the command to succeed.
eventually() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 1
    done
}

# reboot_and_continue PHASE: ends the stage, which runs again from its top with this $phase.
reboot_and_continue() {
    echo "$1" >"$state/next-phase"
    exit 0
}
