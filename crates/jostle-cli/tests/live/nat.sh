# Builds a small internet out of network namespaces, says "ready", and keeps it until input ends.
# Run it under `unshare --map-root-user --net --mount`. The namespace that it starts in is the
# internet's, and has the backbone's addresses.
set -eu
mount -t tmpfs none /run
ip link set lo up
ip link add internet type bridge
ip address add 198.18.0.1/24 dev internet
ip address add 2001:db8::1/64 dev internet nodad
ip link set internet up

# machine NAME ADDRESS [ROUTER]: plugs a new namespace into the internet, or into a router's network.
machine() {
    ip netns add "$1"
    ip -n "$1" link set lo up
    outside="ip ${3:+-n $3}"
    $outside link add name "$1" type veth peer name eth0 netns "$1"
    $outside link set dev "$1" master "$([ -n "${3:-}" ] && echo lan || echo internet)" up
    case $2 in
    *:*) ip -n "$1" address add "$2/64" dev eth0 nodad ;;
    *) ip -n "$1" address add "$2/24" dev eth0 ;;
    esac
    ip -n "$1" link set eth0 up
    [ -z "${3:-}" ] || ip -n "$1" route add default via 192.168.1.1
}

# router NAME ADDRESS MASQUERADE FORWARDING
router() {
    machine "$1" "$2"
    ip -n "$1" link add lan type bridge
    ip -n "$1" address add 192.168.1.1/24 dev lan
    ip -n "$1" link set lan up
    ip netns exec "$1" sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward'
    # Without the drop, an early packet would take the port that the hole punch needs.
    ip netns exec "$1" nft -f - <<RULES
table ip router {
    chain outward { type nat hook postrouting priority 100; oifname "eth0" $3; }
    chain inward { type filter hook input priority 0; iifname "eth0" drop; }
    chain through { type filter hook forward priority 0; $4; }
}
RULES
}

machine open 198.18.0.2
router home 198.18.0.3 masquerade accept
machine preserving 192.168.1.2 home
router office 198.18.0.4 masquerade accept
machine desk1 192.168.1.2 office
machine desk2 192.168.1.3 office
router carrier 198.18.0.5 'masquerade fully-random' accept
machine symmetric 192.168.1.2 carrier
router firewall 198.18.0.6 masquerade 'ip protocol udp drop'
machine blocked 192.168.1.2 firewall
machine six1 2001:db8::2
machine six2 2001:db8::3

echo ready
cat >/dev/null
