package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const magicDNS = "100.100.100.100"

var clientsMade atomic.Int32

// A Client is a person's computer: a tailscaled in a network namespace of its own, which also serves the app on port
// 8080.
type Client struct {
	Name string
	// Login is its owner's login name.
	Login string
	// HTTP opens a new connection for each request, and looks names up with MagicDNS.
	HTTP *http.Client
}

// Join returns once the client is on the tailnet.
func (l *Lab) Join(name string) (*Client, error) {
	c := &Client{Name: name, Login: name + "@example.com"}
	authKey, err := l.Tailnet.userKey(c.Login)
	if err != nil {
		return nil, err
	}
	return c, l.start(c, authKey)
}

// JoinTagged is Join for a computer that has a tag in place of an owner.
func (l *Lab) JoinTagged(name, tag string) (*Client, error) {
	type object = map[string]any
	create := object{"tags": []string{tag}, "preauthorized": true, "reusable": false, "ephemeral": false}
	var made struct{ Key string }
	err := l.Tailnet.Call("POST", "/tailnet/-/keys", object{"capabilities": object{"devices": object{"create": create}}}, &made)
	if err != nil {
		return nil, err
	}
	c := &Client{Name: name}
	return c, l.start(c, made.Key)
}

func (l *Lab) start(c *Client, authKey string) error {
	name := c.Name
	address := fmt.Sprintf("192.0.2.%d", 10+clientsMade.Add(1))
	transport := &http.Transport{DialContext: c.Dial, TLSClientConfig: tlsConfig(), DisableKeepAlives: true}
	c.HTTP = &http.Client{Transport: transport, Timeout: 5 * time.Second}
	// `ip netns exec` shows a program these files in place of the node's.
	resolverConfig := "nameserver " + magicDNS + "\nsearch " + l.Tailnet.Domain + "\n"
	err := errors.Join(
		writeFiles(map[string]string{"/etc/netns/" + name + "/resolv.conf": resolverConfig}),
		shell(strings.NewReplacer("NAME", name, "ADDRESS", address).Replace(`
			ip netns add NAME
			ip link add to-NAME up master lan type veth peer name eth0 netns NAME
			ip -n NAME address add ADDRESS/24 dev eth0
			ip -n NAME link set lo up
			ip -n NAME link set eth0 up
			ip -n NAME route add default via `+NodeAddress)),
		l.Background(name, c.Command("tailscaled", "--no-logs-no-support", "--statedir", Path(name), "--socket", c.socket())),
		l.Background(name, c.Command("env", "NAME="+name, "app")),
	)
	if err != nil {
		return err
	}
	return Await(name+" to join", time.Minute, func() error {
		_, err := c.Tailscale("up", "--login-server", ControlURL, "--auth-key", authKey, "--hostname", name,
			"--accept-routes", "--accept-dns=false", "--timeout=20s")
		return err
	})
}

func (c *Client) socket() string {
	return Path(c.Name + ".sock")
}

// Command runs a program on the client.
func (c *Client) Command(arguments ...string) *exec.Cmd {
	return exec.Command("ip", append([]string{"netns", "exec", c.Name}, arguments...)...)
}

// Tailscale runs the client's `tailscale` command.
func (c *Client) Tailscale(arguments ...string) (string, error) {
	return Run(exec.Command("tailscale", append([]string{"--socket", c.socket()}, arguments...)...))
}

// Get returns the body of a page, or an error unless its status is 200.
func (c *Client) Get(url string) ([]byte, error) {
	return bodyOf(c.HTTP.Get(url))
}

// Dial connects from the client, and looks a name up with MagicDNS.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || net.ParseIP(host) != nil {
		return c.dial(ctx, network, address)
	}
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return c.dial(ctx, network, magicDNS+":53")
	}}
	addresses, err := resolver.LookupNetIP(ctx, "ip4", host+".")
	if err != nil {
		return nil, err
	}
	return c.dial(ctx, network, net.JoinHostPort(addresses[0].String(), port))
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return DialIn(ctx, "/run/netns/"+c.Name, network, address)
}

// DialFromPort connects from this local port, even if an earlier connection from it has only just ended.
func (c *Client) DialFromPort(ctx context.Context, port int, address string) (net.Conn, error) {
	allowReuse := func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1) })
	}
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{Port: port}, Control: allowReuse}
	return dialWith(ctx, dialer, "/run/netns/"+c.Name, "tcp", address)
}

// DialIn connects from inside the network namespace at a path.
func DialIn(ctx context.Context, path, network, address string) (net.Conn, error) {
	return dialWith(ctx, new(net.Dialer), path, network, address)
}

// dialWith uses a thread of its own, since a socket stays in the namespace of the thread that made it.
func dialWith(ctx context.Context, dialer *net.Dialer, path, network, address string) (connection net.Conn, err error) {
	namespace, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The thread is never unlocked, so it ends with this goroutine and nothing else runs in the namespace.
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			connection, err = dialer.DialContext(ctx, network, address)
		}
	}()
	<-done
	return connection, err
}
