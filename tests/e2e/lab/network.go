package lab

import "os"

const (
	podRange      = "10.244.0.0/24"
	podRange6     = "fd00:244::/64"
	ServiceRange  = "10.96.0.0/16"
	serviceRange6 = "fd00:96::/112"
)

// The tailnet's clients are on the bridge. They may answer a Pod and send it UDP, as WireGuard needs. But they cannot
// open a TCP connection to one, so any that succeeds has gone over the tailnet.
const firewall = `
table inet lab {
	chain forward {
		type filter hook forward priority -10
		iifname "lan" oifname != "lan" meta l4proto tcp ct state new reject with tcp reset
		oifname "lan" ip daddr != 192.0.2.0/24 reject
		oifname "lan" ip6 daddr != 2001:db8::/64 reject
	}
}`

func (l *Lab) makeNetwork() error {
	if err := os.MkdirAll(l.Logs, 0o755); err != nil {
		return err
	}
	err := writeFiles(map[string]string{
		Path("firewall"):   firewall,
		"/etc/hosts":       "127.0.0.1 localhost\n" + NodeAddress + " node " + ControlHost + " " + acmeHost + "\n",
		"/etc/resolv.conf": "nameserver " + NodeAddress + "\n",
	})
	if err != nil {
		return err
	}
	// The default routes lead nowhere. They are there so that a packet for a Service gets as far as kube-proxy's rules.
	return shell(`
		echo 1 > /proc/sys/net/ipv4/ip_forward
		echo 1 > /proc/sys/net/ipv6/conf/all/forwarding
		echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
		ip link set lo up
		ip link add lan up address 02:00:00:00:00:01 type bridge
		ip address add ` + NodeAddress + `/24 dev lan
		ip address add ` + nodeAddress6 + `/64 dev lan nodad
		ip route add default dev lan
		ip -6 route add default dev lan
		nft --file ` + Path("firewall"))
}
