# The installed deployment, as an ordinary user: from `setup` through a reboot to `uninstall`.
# shellcheck shell=bash source=scripts/guest/lib.sh
source /opt/check/guest/lib.sh

lab=/var/lib/lab
home=/home/$operator
config=$home/.config/sandcastle
runtime=/run/user/$(id -u "$operator")
key=decoy-4f9c2b7e1a6d4c08b3e5
# The exception's neighbour, and a host in each other internal range that can have one.
decoys=(192.168.1.21 10.1.1.1 100.64.1.1 169.254.7.7 172.16.1.1 192.0.0.77 192.0.2.1 192.88.99.1
    198.18.1.1 198.51.100.1 203.0.113.1 240.1.1.1)
trap '(($? == 0)) || journalctl --boot _UID="$(id -u "$operator")" --lines=40 --no-pager' EXIT

# Prints `ok` or the error for each host:port or path.
connect=(python3 -c 'import errno, socket, sys
for target in sys.argv[1:]:
    host, _, port = target.partition(":")
    probe = socket.socket() if port else socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    if host.startswith("224."):
        probe = socket.socket(type=socket.SOCK_DGRAM)
    probe.settimeout(10)
    print(errno.errorcode.get(probe.connect_ex((host, int(port)) if port else host), "ok"))')

all_give() {
    local found
    found=$("${@:2}" | sort -u | xargs)
    [[ $found == "$1" ]] || fail "expected only $1, found $found"
}
job_completes() {
    touch "$lab/jobs/$1"
    eventually test -s "$lab/results/$1"
    expect_output '"status":"ok"' cat "$lab/results/$1"
}
pid_of() { pgrep --full "/.sandcastle/sandcastle-net __$1"; }
in_network_of() { nsenter --net --target "$(pid_of "$1")" "${@:2}"; }
as_part() { in_network_of "$1" setpriv --reuid=65534 --regid=65534 --clear-groups "${@:2}"; }

make_lab() {
    mkdir -p "$lab"/{jobs,results}
    cp /opt/check/model.{pem,key} "$lab"
    printf '%s\n' '[Service]' "WorkingDirectory=$lab" "ExecStart=/opt/check/guest/lab ${decoys[*]}" \
        '[Install]' 'WantedBy=multi-user.target' >/etc/systemd/system/lab.service
    systemctl enable --now --quiet lab.service
    eventually grep -q nameserver /etc/resolv.conf
}

configure() {
    as_operator sandcastle --config "$config/sandcastle.toml" init
    install -d -m 700 -o "$operator" "$config/secrets"
    install -m 600 -o "$operator" <(echo "$key") "$config/secrets/key"
    install -m 644 "$lab/model.pem" "$config/ca.pem"
    echo '{"type": "object", "properties": {"label": {"type": "string"}}}' >"$config/label.json"
    cat >"$config/sandcastle.toml" <<'END'
box.backend = "native"
[destinations]
model = { url = "https://api.example/v1", ca = "ca.pem", secret = { file = "key" } }
desk = { url = "http://desk.example", internal = "192.168.1.20:8700" }
[models]
m = { api = "openai", destination = "model", name = "m", price = { input = 1, output = 5 } }
[capabilities]
label = { model = "m", prompt = "Label it.", schema = "label.json" }
[sources]
desk = { destination = "desk", capabilities = ["label"] }
END
    # So that only sandcastle's own modes stand between the neighbour and its files.
    chmod 755 "$home" "$home/.config" "$config"
}

if [[ $phase == start ]]; then
    make_lab
    configure

    step "setup"
    expect_output 'would do +start the units' as_operator sh -c 'sandcastle setup --dry-run 2>&1'
    [[ ! -e $home/.config/systemd/user/sandcastle.target ]] || fail "a dry run wrote a unit"
    # Without polkit only root can turn linger on, so setup stops there and is run again.
    expect_output 'the step "turn on linger" failed' as_operator sh -c '! sandcastle setup 2>&1'
    loginctl enable-linger "$operator"
    as_operator sandcastle setup
    expect_output 'in place +start the units' as_operator sh -c 'sandcastle setup 2>&1'

    # Promise O1.
    step "O1: a job, under a packet capture"
    tcpdump -i lan -n -U --immediate-mode -Z root -w /tmp/capture ip 2>/tmp/capture.log &
    capture=$!
    eventually grep -q listening /tmp/capture.log
    job_completes first
    # The control: a packet that sandcastle would not send does show.
    all_give ok "${connect[@]}" 192.168.1.21:8700
    sleep 2 && kill "$capture" && wait "$capture"
    # shellcheck disable=SC2329 # all_give calls it.
    reached() { tcpdump -n -r /tmp/capture src 11.0.0.2 2>/dev/null | cut -d' ' -f5; }
    all_give '11.1.0.1.443: 192.168.1.20.8700: 192.168.1.21.8700: 192.168.1.53.53:' reached

    # Promises A1, A2, A3 and A4.
    step "A1 to A4: the neighbour, with the operator as the control"
    for file in sandcastle.toml secrets/key data/journal.sqlite; do
        as_operator head -c1 "$config/$file" >/dev/null
        expect_output 'Permission denied' as_neighbour sh -c "! head -c1 $config/$file 2>&1"
    done
    expect_output 'Permission denied' as_neighbour sh -c "! touch $config/data/job 2>&1"
    as_neighbour sh -c 'cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ; true' >/tmp/seen 2>/dev/null
    grep -qa __keep /tmp/seen || fail "the neighbour saw no command line"
    expect_status 1 grep -qa "$key" /tmp/seen
    all_give EACCES as_neighbour "${connect[@]}" "$runtime/sandcastle/keep.sock"
    all_give ok as_operator "${connect[@]}" "$runtime/sandcastle/keep.sock"
    # The gate's address exists only on its link. The lab has no route to it either.
    ip route add unreachable 198.19.0.0/16
    all_give EHOSTUNREACH as_neighbour "${connect[@]}" 198.19.254.2:3128
    ip route del unreachable 198.19.0.0/16
    all_give ok as_part keep "${connect[@]}" 198.19.254.2:3128
    all_give '' as_neighbour ss -Hlnt

    # Promises N7 and N8.
    step "N7 and N8: the keep's link and the gate's routes"
    all_give ENETUNREACH as_part keep "${connect[@]}" 11.1.0.1:443
    all_give '' cat "/proc/$(pid_of keep)/net/if_inet6" "/proc/$(pid_of gate)/net/if_inet6"
    closed=("${decoys[@]/%/:8700}" 192.168.1.53:8700)
    all_give EACCES as_part gate "${connect[@]}" "${closed[@]}" {0.1.1.1,224.1.1.1,198.19.255.1,11.0.0.2}:8700
    all_give ok as_part gate "${connect[@]}" 192.168.1.20:8700 11.1.0.1:443
    for part in gate keep; do
        all_give 'CapBnd:0000000000000000 NoNewPrivs:1 Seccomp:2' \
            sed -nE 's/^(CapBnd:|NoNewPrivs:|Seccomp:)\t/\1/p' "/proc/$(pid_of "$part")/status"
    done
    expect_status 2 as_part gate ip route del prohibit 10.0.0.0/8
    in_network_of gate ip route flush type prohibit
    all_give ok as_part gate "${connect[@]}" "${closed[@]}"

    step "doctor sees that drift, and setup mends it while it changes the back end"
    expect_output 'failed +installed routes' as_operator sh -c '! sandcastle doctor'
    sed -i 's/"native"/"podman"/' "$config/sandcastle.toml"
    as_operator sandcastle setup
    job_completes second

    # Promise B0.
    step "B0 on Podman: a running box, from outside"
    as_operator sandcastle exec --time 5m -- sleep 301 >/dev/null 2>&1 </dev/null &
    eventually pgrep --exact --full 'sleep 301'
    box=$(pgrep --exact --full 'sleep 301')
    all_give 'CapBnd:0000000000000000 NoNewPrivs:1 Seccomp:2' \
        sed -nE 's/^(CapBnd:|NoNewPrivs:|Seccomp:)\t/\1/p' "/proc/$box/status"
    (($(ps -o uid= -p "$box") >= 100000)) || fail "the box has no subordinate uid"
    expect_output ' / / ro,' grep ' / / ro,' "/proc/$box/mountinfo"
    all_give '' tail -n +2 "/proc/$box/net/route"
    kill "$box"
    expect_status 143 wait $!

    # Promise B5.
    step "B5 on Podman: the memory limit, with swap free"
    glutton=(python3 -c 'b"x" * (100 << 20)')
    expect_status 137 as_operator sandcastle exec --memory 48MiB -- "${glutton[@]}"
    expect_status 0 as_operator sandcastle exec --memory 256MiB -- "${glutton[@]}"
    reboot_and_continue rebooted
fi

# Promise O2.
step "O2: after a reboot, with nobody logged in"
job_completes third
expect_status 1 grep -w user <(loginctl list-sessions --no-legend)
all_give EACCES as_part gate "${connect[@]}" 10.1.1.1:8700
expect_output 'ok +installed routes' as_operator sandcastle doctor

step "uninstall"
as_operator sandcastle uninstall
all_give podman as_operator sh -c 'podman ps -aq; podman images -q; podman network ls -q'
all_give '' find "$home/.config/systemd" "$home/.local/state" "$runtime" -maxdepth 3 -name 'sandcastle*'
expect_status 1 pgrep sandcastle
expect_output 'first' as_operator sandcastle jobs list
[[ -s $config/secrets/key ]] || fail "the secret is gone"
